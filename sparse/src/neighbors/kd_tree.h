#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gnn::detail {

/// A run of the sorted points. Unless it is a leaf, the next node is its left half.
struct KdNode {
  int32_t begin, end;
  int32_t right;      ///< 0 in a leaf
  int32_t lowest_id;  ///< among its points, which settles ties without a visit
};

/// A balanced k-d tree over the points of each graph, on the host.
struct KdForest {
  /// Graph g has the points from graph_ptr[g] to graph_ptr[g + 1].
  KdForest(const double* pos, int64_t dimensions, std::span<const int64_t> graph_ptr);

  int64_t dims;
  /// For each point, in the order of the leaves: its number and its coordinates.
  std::vector<int32_t> ids;
  std::vector<double> points;
  /// For each graph; -1 if it has no point.
  std::vector<int32_t> roots;
  std::vector<KdNode> nodes;
  /// For each node, the lowest coordinates of its points, and then the highest.
  std::vector<double> boxes;

 private:
  struct Keyed {
    double coordinate;
    int32_t id;
  };

  int32_t lay_out(int32_t begin, int32_t end, size_t level);
  /// Bounds a node's points, and parts them between its halves.
  void split(const double* pos, int32_t node, Keyed* room);

  std::vector<std::vector<int32_t>> levels_;
};

}  // namespace gnn::detail
