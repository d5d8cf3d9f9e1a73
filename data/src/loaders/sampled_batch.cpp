#include <gnn/data/neighbor_loader.h>

#include <numeric>

#include "data/src/loaders/sampled_edges.h"
#include "sparse/internal/edge_values.h"

namespace gnn {

using namespace detail;

namespace {

int64_t total_of_first(const std::vector<int64_t>& counts, int64_t first) {
  return std::accumulate(counts.begin(), counts.begin() + first, int64_t{0});
}

/// The hops that `edges` were sampled in. The first call settles them, with `fresh`. A batch's own
/// fields cannot vouch for its edges, since the user may change either.
const SampledHops& hops_of(const EdgeIndex& edges, const SampledHops& fresh = {}) {
  return derived_from<SampledHops>(edges.adjacency(), "sampled hops", [&] { return fresh; });
}

EdgeIndex unchecked_edges(const Tensor& sources, const Tensor& targets, int64_t num_sources,
                          int64_t num_targets, std::span<const int64_t> fanouts) {
  IndexFacts facts[2] = {{.sorted = true}, {.sorted = sources.numel() <= 1}};
  const auto [least, most] = std::ranges::minmax(fanouts);
  if (least >= 0) facts[0].chunking = uncut(targets.device(), targets.numel(), most);
  return EdgeIndex(PatternSide::from_frozen(freeze(targets), freeze(sources), num_targets,
                                            num_sources, [&](int side) { return facts[side]; }));
}

}  // namespace

EdgeIndex detail::sampled_edges(const Tensor& sources, const Tensor& targets,
                                const SampledHops& hops) {
  const int64_t nodes = total_of_first(hops.nodes, std::ssize(hops.nodes));
  EdgeIndex edges = unchecked_edges(sources, targets, nodes, nodes, hops.fanouts);
  hops_of(edges, hops);
  return edges;
}

EdgeIndex SampledBatch::layer_edges(int layer) const {
  const int64_t hops = std::ssize(num_sampled_edges) - layer;
  GNN_CHECK(layer >= 0 && hops > 0, "layer_edges", "{} hops were sampled, so there is no layer {}",
            num_sampled_edges.size(), layer);
  GNN_CHECK(std::ssize(num_sampled_nodes) > hops, "layer_edges",
            "num_sampled_nodes needs a count for the seeds and for each of {} hops, and has {}",
            hops, num_sampled_nodes.size());
  const int64_t edges = total_of_first(num_sampled_edges, hops);
  const Tensor sources = edge_index.source().slice(0, 0, edges);
  const Tensor targets = edge_index.target().slice(0, 0, edges);
  const int64_t num_sources = total_of_first(num_sampled_nodes, hops + 1);
  const int64_t num_targets = total_of_first(num_sampled_nodes, hops);
  const SampledHops& sampled = hops_of(edge_index);
  if (sampled.nodes != num_sampled_nodes || sampled.edges != num_sampled_edges) {
    return edges_between(sources, targets, num_sources, num_targets);
  }
  return derived_from<EdgeIndex>(edge_index.adjacency(), fmt::format("first {} hops", hops), [&] {
    return unchecked_edges(sources, targets, num_sources, num_targets,
                           std::span(sampled.fanouts).first(hops));
  });
}

SampledBatch SampledBatch::to(Device device) const {
  SampledBatch moved = *this;
  static_cast<Data&>(moved) = Data::to(device);
  if (edge_index.defined() && edge_index.device() != device) {
    hops_of(moved.edge_index, hops_of(edge_index));
  }
  for (Tensor* field :
       {&moved.n_id, &moved.e_id, &moved.input_id, &moved.edge_label_index, &moved.edge_label}) {
    if (field->defined()) *field = field->to(device);
  }
  return moved;
}

SampledBatch SampledBatch::to(DType dtype) const {
  SampledBatch cast = *this;
  static_cast<Data&>(cast) = Data::to(dtype);
  return cast;
}

}  // namespace gnn
