#pragma once

// What all searches take and give.

#include <gnn/sparse/edge_index.h>

#include <vector>

#include "gnn/internal/core/tensor_impl.h"

namespace gnn::detail {

/// Positions, checked, with the rows of each graph.
struct PointSet {
  PointSet(std::string_view op, const Tensor& positions, const Tensor& batch);

  int64_t count() const { return pos.size(0); }
  int64_t dims() const { return pos.size(1); }
  int64_t graphs() const { return static_cast<int64_t>(names.size()); }
  /// int64, on the device of the points: each one's place in `names`.
  Tensor graph_of_each() const;
  /// Gives both sets the graphs of either, some of which are then empty.
  void share_graphs_with(PointSet& other);

  /// float64 [N, D], contiguous and with no gradient.
  Tensor pos;
  /// The distinct values of the batch, and where the points of each start, with an end.
  std::vector<int64_t> names, ptr = {0};
};

/// Sources and targets, with the same graphs.
std::pair<PointSet, PointSet> two_sets(std::string_view op, const Tensor& x, const Tensor& y,
                                       const Tensor& batch_x, const Tensor& batch_y);

/// Which sources are sought for each target.
struct Search {
  std::string_view op;
  const PointSet &sources, &targets;
  /// Whether a point of the one set may find itself.
  bool loop = true;
  std::optional<double> radius = {};
  std::optional<int64_t> most = {};

  bool has_one_set() const { return &sources == &targets; }
  Device device() const { return sources.pos.device(); }
};

/// The result of a search: a range of sources for each target, which a kernel is to fill.
class FoundPairs {
 public:
  FoundPairs(const Search& search, const Tensor& counts);
  /// Neither checks nor sorts them.
  EdgeIndex edges() const;

  Tensor offsets, targets, sources;

 private:
  int64_t num_sources_;
};

/// A copy of plain structs on a device.
template <class T>
Tensor upload(const std::vector<T>& values, Device device) {
  const auto words = static_cast<int64_t>(values.size() * sizeof(T) / sizeof(int32_t));
  const Tensor host = empty({words}, DType::Int32);
  std::ranges::copy(values, address<T>(host));
  return host.to(device);
}

}  // namespace gnn::detail
