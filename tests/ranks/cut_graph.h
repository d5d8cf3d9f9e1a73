#pragma once

#include <gnn/sparse/partitioned_graph.h>

#include "tests/ranks/support.h"

namespace gnn::test {

/// 30 nodes, with loops and repeated edges. The last 6 have no edge to the others, and do not
/// train.
inline Data graph_with_island(Device device, DType dtype = DType::Float32) {
  Cases cases(7);
  Indices sources = cases.skewed_indices(70, 24), targets = cases.indices(70, 24);
  for (int64_t edge = 0; edge < 12; ++edge) {
    sources.push_back(edge < 3 ? edge / 2 : cases.integer(24, 29));
    targets.push_back(edge < 3 ? edge / 2 : cases.integer(24, 29));
  }
  const Tensor ids = arange(30);
  const Data graph{.x = cases.array({30, 5}).to_tensor(dtype),
                   .edge_index = {stack({tensor(sources), tensor(targets)}), 30},
                   .edge_weight = cases.array({82}, 0.5, 2).to_tensor(dtype),
                   .edge_attr = cases.array({82, 3}).to_tensor(dtype),
                   .y = tensor(cases.indices(30, 3)),
                   .train_mask = (ids < 24) & (remainder(ids, 3) != 0),
                   .val_mask = remainder(ids, 3) == 0,
                   .test_mask = ids >= 20};
  return graph.to(device);
}

enum class Cut {
  Scattered,
  /// The last rank has the island, and so no halo and no training node.
  Island,
  /// The last rank has no node.
  Idle,
};

inline Tensor owners_of(Cut cut) {
  const int64_t last = world_size() - 1;
  Indices owners =
      Cases(3).indices(30, cut == Cut::Scattered ? last + 1 : std::max<int64_t>(last, 1));
  if (cut == Cut::Island) std::fill(owners.begin() + 24, owners.end(), last);
  return tensor(owners);
}

inline Data in_parts(const Data& whole, Cut cut) {
  GraphPart part = own_part(whole.edge_index, owners_of(cut));
  for (Tensor* list : {&part.nodes, &part.sources, &part.targets, &part.edge_ids})
    *list = flip(*list, 0);
  const PartitionedGraph graph(part);
  const Data host = whole.to(Device::cpu());
  const auto of_nodes = [&](const Tensor& all) { return graph.node_part(all[part.nodes]); };
  const auto of_edges = [&](const Tensor& all) { return graph.edge_part(all[part.edge_ids]); };
  const Data parts{of_nodes(host.x),         graph.edge_index(),      of_edges(host.edge_weight),
                   of_edges(host.edge_attr), of_nodes(host.y),        of_nodes(host.train_mask),
                   of_nodes(host.val_mask),  of_nodes(host.test_mask)};
  return parts.to(whole.y.device());
}

}  // namespace gnn::test
