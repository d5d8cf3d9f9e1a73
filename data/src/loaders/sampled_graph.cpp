#include "data/src/loaders/sampled_graph.h"

#include "data/internal/stores.h"
#include "data/src/loaders/sampled_edges.h"
#include "gnn/internal/base/check.h"

namespace gnn::detail {
namespace {

/// A SampledBatch and the stores of a typed one have these under the same names.
template <class Store>
void describe_nodes(const Sample::Nodes& drawn, Store& store) {
  store.batch_size = drawn.counts[0];
  store.n_id = drawn.n_id;
  store.num_sampled_nodes = drawn.counts;
  store.batch = drawn.batch;
}

template <class Store>
void describe_edges(const Sample::Edges& drawn, Store& store) {
  store.e_id = drawn.e_id;
  store.num_sampled_edges = drawn.counts;
}

template <class Store>
void describe_links(const Sample& sample, const SampledInputs& inputs, Store& store) {
  store.input_id = inputs.input_id;
  store.edge_label_index = sample.link_ends;
  store.edge_label = inputs.edge_label;
  store.edge_label_time = inputs.edge_label_time;
}

SampledBatch plain_batch(const Data& data, const Sample& sample, const SampledInputs& inputs) {
  const Sample::Nodes& nodes = sample.nodes[0];
  const Sample::Edges& edges = sample.relations[0];
  SampledBatch batch{take_fields(data, {nodes.n_id, edges.e_id, nodes.n_id})};
  batch.edge_index =
      sampled_edges(edges.sources, edges.targets, {nodes.counts, edges.counts, edges.fanouts});
  describe_nodes(nodes, batch);
  describe_edges(edges, batch);
  describe_links(sample, inputs, batch);
  return batch;
}

}  // namespace

SampledGraph::SampledGraph(const char* loader, const Data& data)
    : op(loader), device(device_of(data)) {
  GNN_CHECK(data.edge_index.defined(), op, "the graph has no edge_index");
  require_consistent(op, data);
  require_node_indices(op, data);
  const int64_t labels = count_labels(data);
  GNN_CHECK(labels == 0 || (labels == data.num_nodes() && (!data.y.defined() || data.y.dim() > 0)),
            op, "y and the masks need a row for each of the {} nodes, and have {}",
            data.num_nodes(), labels);
  nodes = {{"", data, data.num_nodes()}};
  relations = {{{}, data, 0, 0}};
}

SampledGraph::SampledGraph(const char* loader, const HeteroData& data)
    : op(loader), device(device_of(data)), typed(data) {
  GNN_CHECK(!data.edge_types().empty(), op, "the graph has no relation");
  require_consistent(op, data);
  for (const std::string& type : data.node_types())
    nodes.push_back({type, data[type], data.num_nodes(type)});
  for (const EdgeType& type : data.edge_types()) {
    GNN_CHECK(data[type].edge_index.device() == device, op,
              "all relations need their edges on one device, and '{}' is on {}, not {}",
              to_string(type), to_string(data[type].edge_index.device()), to_string(device));
    relations.push_back({type, data[type], node_type(type.source), node_type(type.target)});
  }
}

size_t SampledGraph::node_type(const std::string& name) const {
  if (name.empty() && nodes.size() == 1) return 0;
  GNN_CHECK(typed, op, "input_type needs a typed graph");
  GNN_CHECK(!name.empty(), op, "input_type must name the seeds' node type, such as '{}'",
            nodes[0].name);
  (*typed)[name];  // throws for an unknown one
  return std::ranges::find(nodes, name, &Nodes::name) - nodes.begin();
}

size_t SampledGraph::relation(const std::optional<EdgeType>& name, std::string_view option) const {
  if (!name && relations.size() == 1) return 0;
  GNN_CHECK(typed, op, "{} needs a typed graph", option);
  GNN_CHECK(name, op, "{} must name the links' relation, such as '{}'", option,
            to_string(relations[0].name));
  (*typed)[*name];  // throws for an unknown one
  return std::ranges::find(relations, *name, &Edges::name) - relations.begin();
}

SampledBatch SampledGraph::batch_of(const Sample& sample, const SampledInputs& inputs) const {
  if (!typed) return plain_batch(nodes[0].store, sample, inputs);
  SampledBatch batch{.input_id = inputs.input_id};
  HeteroData& stores = batch.typed.emplace();
  stores.graph_store() = typed->graph_store();
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Tensor& n_id = sample.nodes[i].n_id;
    NodeStore& store = stores[nodes[i].name] = {
        take_fields(nodes[i].store, {.nodes = n_id, .labels = n_id}), n_id.numel()};
    describe_nodes(sample.nodes[i], store);
    batch.batch_size += store.batch_size;
  }
  for (size_t i = 0; i < relations.size(); ++i) {
    const Edges& whole = relations[i];
    const Sample::Edges& drawn = sample.relations[i];
    EdgeStore& store = stores[whole.name] = {{take_fields(whole.store, {.edges = drawn.e_id})}};
    store.edge_index =
        unchecked_edges(drawn.sources, drawn.targets, sample.nodes[whole.source].n_id.numel(),
                        sample.nodes[whole.target].n_id.numel(), drawn.fanouts);
    describe_edges(drawn, store);
  }
  if (sample.link_ends.defined()) {
    describe_links(sample, inputs, stores[relations[inputs.type].name]);
  } else {
    stores[nodes[inputs.type].name].input_id = inputs.input_id;
  }
  return batch;
}

}  // namespace gnn::detail
