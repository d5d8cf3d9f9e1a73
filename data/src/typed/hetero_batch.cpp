#include <gnn/data/hetero_batch.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>

#include "data/internal/stores.h"
#include "sparse/internal/edge_values.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kHeteroBatch = "HeteroBatch";

/// Every type of the graphs, with its fields and no rows. Checks the graphs.
HeteroData empty_like_all(const std::vector<HeteroData>& graphs) {
  GNN_CHECK(!graphs.empty(), kHeteroBatch, "needs at least one graph");
  HeteroData all;
  const Tensor none = zeros({0}, DType::Int64);
  for (size_t i = 0; i < graphs.size(); ++i) {
    const HeteroData& graph = graphs[i];
    const std::string op = fmt::format("{}: graph {}", kHeteroBatch, i);
    require_consistent(op, graph);
    for (const std::string& type : graph.node_types()) {
      if (!all.has(type)) all[type] = store_of_nodes(graph_of_nodes(graph, type).subgraph(none));
    }
    for (const EdgeType& type : graph.edge_types()) {
      if (!all.has(type) || (fields_of(all[type]).empty() && graph[type].num_edges() > 0))
        all[type] = {{take_edges(graph[type], none)}};
    }
  }
  for (const EdgeType& type : all.edge_types())
    all[type].edge_index = {zeros({2, 0}, DType::Int64, device_of(all[type])), 0};
  return all;
}

/// An Error of the plain Batch says which store it is about.
template <class Join>
auto joined_stores(const std::string& name, const Join& join, const std::vector<Data>& stores) {
  try {
    return join(stores);
  } catch (const Error& error) {
    fail(kHeteroBatch, "in '{}', {}", name, error.what());
  }
}

/// `all` has the joined nodes. Links join as the edges of graphs of their own.
EdgeStore joined_relation(const std::vector<const HeteroData*>& graphs, const EdgeType& type,
                          const HeteroData& blank, const HeteroData& all) {
  const std::vector<int64_t> first_source = all[type.source].ptr.to_vector<int64_t>();
  const std::vector<int64_t> first_target = all[type.target].ptr.to_vector<int64_t>();
  std::vector<Data> stores, links;
  std::vector<Tensor> sources, targets, link_ends;
  for (size_t i = 0; i < graphs.size(); ++i) {
    const bool has_edges = graphs[i]->has(type) && (*graphs[i])[type].num_edges() > 0;
    const EdgeIndex& edges = (has_edges ? *graphs[i] : blank)[type].edge_index;
    stores.push_back((has_edges ? *graphs[i] : blank)[type]);
    sources.push_back(edges.source() + first_source[i]);
    targets.push_back(edges.target() + first_target[i]);
    if (!graphs[i]->has(type) || !(*graphs[i])[type].edge_label_index.defined()) continue;
    const EdgeStore& store = (*graphs[i])[type];
    const EdgeIndex pairs(store.edge_label_index, store.edge_index.num_sources(),
                          store.edge_index.num_targets());
    link_ends.push_back(
        stack({pairs.source() + first_source[i], pairs.target() + first_target[i]}));
    links.push_back({.edge_index = pairs});
    links.back().edge("label") = store.edge_label;
    links.back().edge("label_time") = store.edge_label_time;
  }
  EdgeStore joined{{joined_stores(to_string(type), join_edge_fields, stores)}};
  joined.edge_index =
      edges_between(cat(sources), cat(targets), first_source.back(), first_target.back());
  if (links.empty()) return joined;
  Data labels = joined_stores(to_string(type), join_edge_fields, links);
  joined.edge_label_index = cat(link_ends, 1);
  joined.edge_label = labels.edge("label");
  joined.edge_label_time = labels.edge("label_time");
  return joined;
}

/// `blank` stands in for the types that a graph lacks.
HeteroData joined_graphs(const std::vector<const HeteroData*>& graphs, const HeteroData& blank) {
  HeteroData all;
  for (const std::string& type : blank.node_types()) {
    std::vector<Data> stores;
    for (const HeteroData* graph : graphs) {
      const bool has_nodes = graph->has(type) && graph->num_nodes(type) > 0;
      stores.push_back(graph_of_nodes(has_nodes ? *graph : blank, type));
    }
    const Batch nodes = joined_stores(type, Batch::from_data_list, stores);
    NodeStore& store = all[type] = store_of_nodes(nodes);
    store.batch = nodes.batch;
    store.ptr = nodes.ptr;
  }
  for (const EdgeType& type : blank.edge_types()) {
    EdgeStore joined = joined_relation(graphs, type, blank, all);
    all[type] = std::move(joined);
  }
  std::vector<Data> wholes;
  wholes.reserve(graphs.size());
  for (const HeteroData* graph : graphs) wholes.push_back(graph->graph_store());
  all.graph_store().attributes = Batch::from_data_list(wholes).attributes;
  return all;
}

}  // namespace

HeteroBatch HeteroBatch::from_data_list(const std::vector<HeteroData>& graphs) {
  std::vector<const HeteroData*> all;
  all.reserve(graphs.size());
  for (const HeteroData& graph : graphs) all.push_back(&graph);
  return {joined_graphs(all, empty_like_all(graphs)), std::ssize(graphs)};
}

HeteroData HeteroBatch::get_example(int64_t graph) const {
  GNN_CHECK(graph >= 0 && graph < num_graphs_, kHeteroBatch, "graph {} is outside [0, {})", graph,
            num_graphs_);
  TensorDict nodes;
  for (const std::string& type : node_types()) {
    GNN_CHECK((*this)[type].batch.defined(), kHeteroBatch,
              "'{}' has no `batch` to tell its nodes' graphs", type);
    nodes[type] = (*this)[type].batch == graph;
  }
  require_graph_rows(kHeteroBatch, graph_store(), num_graphs_);
  HeteroData example = subgraph(nodes);
  example.graph_store() = take_fields(graph_store(), {.graphs = tensor({graph})});
  return example;
}

LoaderPlan HeteroDataLoader::plan_of(const std::vector<HeteroData>& graphs,
                                     const DataLoaderOptions& options) {
  const HeteroData blank = empty_like_all(graphs);
  const Device device = options.device.value_or(device_of(blank));
  const auto kept = std::make_shared<const std::vector<HeteroData>>(graphs);
  // A rank's part of a batch may have no graph: it is one blank graph, less its row.
  const auto make = [=](const Tensor& positions, uint64_t) {
    std::vector<const HeteroData*> chosen;
    for (const int64_t graph : positions.to_vector<int64_t>()) chosen.push_back(&(*kept)[graph]);
    if (!chosen.empty())
      return HeteroBatch(joined_graphs(chosen, blank), positions.numel()).to(device);
    HeteroData none = joined_graphs({&blank}, blank);
    for (const std::string& type : none.node_types())
      none[type].ptr = none[type].ptr.slice(0, 0, 1);
    none.graph_store() = take_fields(kept->front().graph_store(), {.graphs = positions});
    return HeteroBatch(none, 0).to(device);
  };
  return {"HeteroDataLoader",  std::ssize(graphs),  options.batch_size,
          options.shuffle,     options.drop_last,   options.shuffle ? options.seed : 0,
          options.num_workers, options.distributed, [make] { return BatchMaker(make); }};
}

HeteroDataLoader::HeteroDataLoader(const std::vector<HeteroData>& graphs,
                                   const DataLoaderOptions& options)
    : Loader(plan_of(graphs, options)) {}

}  // namespace gnn
