#include <gnn/data/neighbor_loader.h>

#include <numeric>

#include "data/src/loaders/sampled_edges.h"
#include "sparse/internal/edge_values.h"

namespace gnn {

using namespace detail;

namespace {

const HeteroData& stores_of(const SampledBatch& batch) { return batch; }

int64_t total_of_first(const std::vector<int64_t>& counts, int64_t first) {
  return std::accumulate(counts.begin(), counts.begin() + first, int64_t{0});
}

/// The hops that `edges` were sampled in. The first call settles them, with `fresh`. A batch's own
/// fields cannot vouch for its edges, since the user may change either.
const SampledHops& hops_of(const EdgeIndex& edges, const SampledHops& fresh = {}) {
  return derived_from<SampledHops>(edges.adjacency(), "sampled hops", [&] { return fresh; });
}

}  // namespace

EdgeIndex detail::unchecked_edges(const Tensor& sources, const Tensor& targets, int64_t num_sources,
                                  int64_t num_targets, std::span<const int64_t> fanouts) {
  IndexFacts facts[2] = {{.sorted = true}, {.sorted = sources.numel() <= 1}};
  const auto [least, most] = std::ranges::minmax(fanouts);
  if (least >= 0) facts[0].chunking = uncut(targets.device(), targets.numel(), most);
  return EdgeIndex(PatternSide::from_frozen(freeze(targets), freeze(sources), num_targets,
                                            num_sources, [&](int side) { return facts[side]; }));
}

EdgeIndex detail::sampled_edges(const Tensor& sources, const Tensor& targets,
                                const SampledHops& hops) {
  const int64_t nodes = total_of_first(hops.nodes, std::ssize(hops.nodes));
  EdgeIndex edges = unchecked_edges(sources, targets, nodes, nodes, hops.fanouts);
  hops_of(edges, hops);
  return edges;
}

SampledBatch::operator const HeteroData&() const {
  if (!typed) fail("SampledBatch", "it has no types, since it was sampled from a plain graph");
  return *typed;
}

const NodeStore& SampledBatch::operator[](const std::string& type) const {
  return stores_of(*this)[type];
}

const EdgeStore& SampledBatch::operator[](const EdgeType& type) const {
  return stores_of(*this)[type];
}

TensorDict SampledBatch::x_dict() const { return stores_of(*this).x_dict(); }
EdgeIndexDict SampledBatch::edge_index_dict() const { return stores_of(*this).edge_index_dict(); }

EdgeIndex SampledBatch::layer_edges(int layer) const {
  GNN_CHECK(!typed, "layer_edges", "needs the batch of a plain graph");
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
  for (Tensor* field : {&moved.n_id, &moved.e_id, &moved.input_id, &moved.edge_label_index,
                        &moved.edge_label, &moved.edge_label_time, &moved.batch}) {
    if (field->defined()) *field = field->to(device);
  }
  if (typed) moved.typed = typed->to(device);
  return moved;
}

SampledBatch SampledBatch::to(DType dtype) const {
  SampledBatch cast = *this;
  static_cast<Data&>(cast) = Data::to(dtype);
  if (typed) cast.typed = typed->to(dtype);
  return cast;
}

}  // namespace gnn
