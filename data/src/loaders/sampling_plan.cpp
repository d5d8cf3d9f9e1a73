#include "data/src/loaders/sampling_plan.h"

#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>

#include "data/internal/fields.h"
#include "data/internal/times.h"
#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/pattern.h"

namespace gnn::detail {
namespace {

using Relation = SamplingPlan::Relation;

std::vector<int64_t> fanouts_of(const SampledGraph& graph, const SampledGraph::Edges& edges,
                                const SamplingPlan::Options& options) {
  const auto own = options.num_neighbors_of.find(edges.name);
  const std::vector<int64_t>& fanouts =
      own != options.num_neighbors_of.end() ? own->second : options.num_neighbors;
  GNN_CHECK(!fanouts.empty(), graph.op,
            "num_neighbors needs a count for each hop, such as {{10, 10}}{}",
            graph.typed ? fmt::format("; '{}' has none", to_string(edges.name)) : "");
  for (const int64_t fanout : fanouts) {
    GNN_CHECK(fanout >= -1 && fanout <= kMaxIndex, graph.op,
              "{} neighbours cannot be drawn; give a count below 2^31, or -1 for all", fanout);
  }
  return fanouts;
}

Tensor times_of_edges(const SampledGraph& graph, const SampledGraph::Edges& edges,
                      const std::string& name) {
  if (graph.typed) require_times_like_reverse(graph.op, *graph.typed, edges.name, name);
  const EdgeIndex& ends = edges.store.edge_index;
  const Tensor of_nodes = times_of(graph.op, graph.nodes[edges.source].store, Owner::Node, name,
                                   ends.num_sources(), graph.device);
  return later_of(
      times_of(graph.op, edges.store, Owner::Edge, name, ends.num_edges(), graph.device),
      of_nodes.defined() ? take_rows(of_nodes, ends.source()) : of_nodes);
}

void sort_edges(const EdgeIndex& edges, Relation& relation) {
  const Groups& incoming = *row_groups(edges.adjacency());
  relation.offsets = incoming.offsets();
  if (relation.times.defined()) {
    const Tensor by_time = argsort(relation.times);
    const Groups by_target(take_rows(edges.target(), by_time), edges.num_targets(), {});
    relation.order = take_rows(by_time, by_target.order()).to(DType::Int32);
    relation.columns = take_rows(edges.source(), relation.order).to(DType::Int32);
    relation.times = take_rows(relation.times, relation.order);
  } else {
    relation.order = incoming.order();
    relation.columns = sorted_columns(edges.adjacency());
  }
  if (!relation.holds_link && !relation.holds_reverse) return;
  const Tensor keys = edges.target() * edges.num_sources() + edges.source();
  relation.by_source =
      argsort(relation.order.defined() ? take_rows(keys, relation.order) : keys).to(DType::Int32);
}

void mark_own_links(const SampledGraph& graph, size_t links, std::vector<Relation>& relations) {
  relations[links].holds_link = true;
  relations[links].holds_reverse = relations[links].source == relations[links].target;
  if (!graph.typed) return;
  for (const EdgeType& type : graph.typed->reverses_of(graph.relations[links].name)) {
    Relation& reverse = relations[graph.relation(type, {})];
    reverse.holds_reverse = true;
    reverse.holds_link = reverse.source == reverse.target;
  }
}

}  // namespace

SamplingPlan::SamplingPlan(const SampledGraph& graph, const Options& options,
                           const Tensor& input_times, std::optional<size_t> links)
    : op(graph.op),
      device(graph.device),
      replace(options.replace),
      disjoint(options.disjoint || input_times.defined()),
      takes_last(options.strategy == TemporalStrategy::Last) {
  GNN_CHECK(!takes_last || (input_times.defined() && !replace), op,
            "TemporalStrategy::Last needs time_attr, and cannot sample with replacement");
  for (const auto& [type, fanouts] : options.num_neighbors_of)
    graph.relation(type, "num_neighbors_of");
  for (const SampledGraph::Nodes& nodes : graph.nodes) {
    num_nodes.push_back(nodes.count);
    for (const Field& field : fields_of(nodes.store)) {
      GNN_CHECK(!disjoint || field.kind != FieldKind::NodeIndex, op,
                "{} cannot follow nodes that a disjoint sample repeats; leave it out", field.key());
    }
  }
  bool has_times = false;
  for (const SampledGraph::Edges& edges : graph.relations) {
    Relation& added = relations.emplace_back(
        Relation{edges.source, edges.target, fanouts_of(graph, edges, options)});
    hops = relations[0].fanouts.size();
    GNN_CHECK(added.fanouts.size() == hops, op,
              "each relation needs as many hops, but '{}' has {} and '{}' has {}",
              to_string(graph.relations[0].name), hops, to_string(edges.name),
              added.fanouts.size());
    if (input_times.defined()) added.times = times_of_edges(graph, edges, options.time_attr);
    if (!added.times.defined()) continue;
    has_times = true;
    if (added.times.is_floating() || input_times.is_floating()) time_dtype = DType::Float64;
  }
  GNN_CHECK(has_times || !input_times.defined(), op,
            "no edge, and no node that an edge leaves, has the attribute '{}'", options.time_attr);
  if (links && disjoint) mark_own_links(graph, *links, relations);
  for (size_t i = 0; i < relations.size(); ++i) {
    if (relations[i].times.defined()) relations[i].times = relations[i].times.to(time_dtype);
    sort_edges(graph.relations[i].store.edge_index, relations[i]);
  }
}

}  // namespace gnn::detail
