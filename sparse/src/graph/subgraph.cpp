#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/scatter.h>
#include <gnn/sparse/subgraph.h>

#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/edge_values.h"

namespace gnn {
namespace {

using namespace detail;

Tensor node_mask(std::string_view op, const Tensor& nodes, const EdgeIndex& edges) {
  require_same_device(op, nodes, edges.source());
  if (nodes.dtype() != DType::Bool) return Groups::of(op, nodes, edges.num_nodes())->lengths() > 0;
  GNN_CHECK(nodes.shape() == Shape{edges.num_nodes()}, op,
            "the mask, {}, needs one element for each of the {} nodes", describe(nodes),
            edges.num_nodes());
  return nodes;
}

// For each node of `subset`, its position there.
Tensor new_labels(const Tensor& subset, int64_t num_nodes) {
  return scatter(arange(subset.numel(), subset.device()), subset, {.dim_size = num_nodes});
}

Tensor edges_within(const Tensor& nodes, const EdgeIndex& edges) {
  return take_rows(nodes, edges.source()) & take_rows(nodes, edges.target());
}

EdgeIndex kept_edges(const EdgeIndex& edges, const Tensor& edge_mask, const Tensor& subset,
                     bool relabels) {
  const Tensor labels = relabels ? new_labels(subset, edges.num_nodes()) : Tensor();
  const auto side = [&](const Tensor& ends) {
    return relabels ? take_rows(labels, ends[edge_mask]) : ends[edge_mask];
  };
  const int64_t count = relabels ? subset.numel() : edges.num_nodes();
  return edges_between(side(edges.source()), side(edges.target()), count, count);
}

}  // namespace

Subgraph subgraph(const Tensor& subset, const EdgeIndex& edges, const Tensor& edge_attr,
                  const SubgraphOptions& options) {
  require_row_for_each_edge("subgraph", edges, edge_attr);
  const Tensor mask = node_mask("subgraph", subset, edges);
  const Tensor nodes = subset.dtype() == DType::Bool ? mask_to_index(subset) : subset;
  GNN_CHECK(!options.relabel_nodes || sum(mask).item<int64_t>() == nodes.numel(), "subgraph",
            "the subset, {}, repeats a node, which cannot have two labels", describe(subset));
  const Tensor edge_mask = edges_within(mask, edges);
  return {kept_edges(edges, edge_mask, nodes, options.relabel_nodes),
          edge_attr.defined() ? edge_attr[edge_mask] : Tensor(), edge_mask};
}

KHopSubgraph k_hop_subgraph(const Tensor& nodes, int num_hops, const EdgeIndex& edges,
                            const KHopOptions& options) {
  require_index("k_hop_subgraph", nodes);
  GNN_CHECK(num_hops >= 0, "k_hop_subgraph", "the number of hops is negative: {}", num_hops);
  const EdgeIndex inward = options.flow == Flow::SourceToTarget ? edges : edges.reversed();
  Tensor reached = node_mask("k_hop_subgraph", nodes, edges);
  Tensor travelled = zeros({edges.num_edges()}, DType::Bool, edges.device());
  for (int hop = 0; hop < num_hops; ++hop) {
    travelled = take_rows(reached, inward.target());
    const Tensor senders = index_to_mask(inward.source()[travelled], edges.num_nodes());
    if (!any(senders & ~reached).item<bool>()) break;
    reached = reached | senders;
  }
  const Tensor subset = mask_to_index(reached);
  const Tensor edge_mask = options.directed ? travelled : edges_within(reached, edges);
  return {subset, kept_edges(edges, edge_mask, subset, options.relabel_nodes),
          gather(new_labels(subset, edges.num_nodes()), nodes), edge_mask};
}

}  // namespace gnn
