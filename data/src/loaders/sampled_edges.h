#pragma once

// A sampled batch's edges are right by construction, so they need no check and no wait for the
// device; nor do those of its first hops.

#include <gnn/sparse/edge_index.h>

#include <span>

namespace gnn::detail {

struct SampledHops {
  /// As a batch's num_sampled_nodes and num_sampled_edges.
  std::vector<int64_t> nodes, edges;
  std::vector<int64_t> fanouts;
};

/// Takes over the two int64 vectors that a sampler made, hop after hop and sorted by target.
EdgeIndex unchecked_edges(const Tensor& sources, const Tensor& targets, int64_t num_sources,
                          int64_t num_targets, std::span<const int64_t> fanouts);
/// The same for a plain graph, whose edges then know their hops.
EdgeIndex sampled_edges(const Tensor& sources, const Tensor& targets, const SampledHops& hops);

}  // namespace gnn::detail
