#pragma once

// What the readers of graph files build with.

#include <gnn/datasets/graph_dataset.h>

namespace gnn::detail {

struct EdgeList {
  std::vector<int64_t> sources, targets;

  void add(int64_t source, int64_t target) {
    sources.push_back(source);
    targets.push_back(target);
  }
  int64_t size() const { return std::ssize(sources); }
  /// Frees the lists.
  EdgeIndex finish(int64_t nodes);
};

/// Refuses a count of nodes that only a number in the file vouches for, unless it is in proportion
/// to the `entries` that the file really holds.
int64_t plausible_nodes(std::string_view file, int64_t nodes, int64_t entries);

/// Refuses dense features that are out of all proportion to what the file holds.
void require_room_for_features(std::string_view file, int64_t nodes, int64_t width,
                               int64_t entries);

/// Undefined if they are all 1.
Tensor weights_unless_ones(const Tensor& weights);

/// The entry in row i and column j is an edge from i to j.
void set_edges(Data& data, const SparseMatrix& matrix);

/// Makes the one graph in `data` into many, whose nodes start at `ptr`, and puts its edges in
/// their order. Each graph is to have one label.
void cut_into_graphs(Batch& data, std::string_view file, const Tensor& ptr);

}  // namespace gnn::detail
