// Self-loops of a partitioned graph. Its edges keep the order that they have in one process.

#include <gnn/indexing/gather.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>

#include "sparse/internal/divided_graph.h"
#include "sparse/internal/pattern.h"

namespace gnn::detail {
namespace {

struct EditedLoops {
  EdgeIndex edge_index;
  /// For each local edge, the one that it came from, or one past the last for a new loop.
  Tensor origins;
};

EditedLoops edited_loops(const DividedGraph& graph, LoopEdit edit) {
  const LocalEdges old = graph.local_edges();
  const std::span edge_ids = ids_in(graph.edges->ids()), node_ids = ids_in(graph.nodes().ids());
  LocalEdges edges;
  std::vector<int64_t> keys;
  std::vector<int32_t> origins;
  const auto add = [&](int64_t source, int64_t target, int64_t key, int64_t origin) {
    edges.sources.push_back(source);
    edges.targets.push_back(target);
    keys.push_back(key);
    origins.push_back(static_cast<int32_t>(origin));
  };
  std::vector<int64_t> last_loops(node_ids.size(), std::ssize(edge_ids));
  for (int64_t edge = 0; edge < std::ssize(edge_ids); ++edge) {
    if (edit != LoopEdit::Add && old.sources[edge] == old.targets[edge]) {
      last_loops[old.targets[edge]] = edge;
    } else {
      add(old.sources[edge], old.targets[edge], edge_ids[edge], edge);
    }
  }
  for (int64_t node = 0; edit != LoopEdit::Remove && node < std::ssize(node_ids); ++node)
    add(node, node, graph.edges->total() + node_ids[node], last_loops[node]);

  const Device device = graph.inner.device();
  DividedEdges divided = divide_edges(graph.halo, edges, keys, device);
  for (int32_t& position : divided.order) position = origins[position];
  return {divided.edge_index, freeze(tensor(divided.order).to(device))};
}

}  // namespace

WeightedEdges edit_partitioned_loops(const EdgeIndex& edges, const Tensor& edge_attr, LoopEdit edit,
                                     double fill_value) {
  const DividedGraph& graph = DividedGraph::of("self-loops", edges.adjacency());
  const auto& [edited, origins] =
      derived_from<EditedLoops>(edges.adjacency(), fmt::format("loops {}", static_cast<int>(edit)),
                                [&] { return edited_loops(graph, edit); });
  if (!edge_attr.defined()) return {edited, {}};
  const Tensor own = rows_in("self-loops", edge_attr, *graph.edges);
  const Tensor filled = full(with_rows(own.shape(), 1), fill_value, own.dtype(), own.device());
  return {edited, make_part(rows_of(edited.source()), gather(cat({own, filled}), origins))};
}

bool has_partitioned_loops(const EdgeIndex& edges) {
  const LocalEdges own = DividedGraph::of_either(edges.adjacency()).local_edges();
  const bool has_any = !std::ranges::equal(own.sources, own.targets, std::not_equal_to());
  return sum_of_ranks(tensor({has_any ? 1 : 0})).item<int64_t>() > 0;
}

}  // namespace gnn::detail
