#include "data/internal/stores.h"

#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/edge_values.h"

namespace gnn {

using namespace detail;

namespace {

void move_tensors(std::initializer_list<Tensor*> tensors, Device device) {
  for (Tensor* each : tensors) {
    if (each->defined()) *each = each->to(device);
  }
}

/// `whole` with its base part converted.
template <class Base, class Whole, class Target>
Whole with_base_to(Whole whole, Target target) {
  Base& base = whole;
  base = base.to(target);
  return whole;
}

void require_only(std::string_view op, const Data& store, std::initializer_list<FieldKind> kinds,
                  std::string_view noun) {
  for (const Field& field : fields_of(store)) {
    GNN_CHECK(std::ranges::count(kinds, field.kind) > 0, op, "{} has no place in the store of {}",
              field.key(), noun);
  }
}

void require_node_store(const std::string& op, const HeteroData& data, const std::string& type) {
  const NodeStore& store = data[type];
  GNN_CHECK(!store.edge_index.defined(), op, "edge_index belongs to a relation, not a node type");
  require_only(op, store, {FieldKind::Node, FieldKind::Label, FieldKind::NodeIndex}, "a node type");
  const int64_t nodes = data.num_nodes(type);
  GNN_CHECK(!store.x.defined() || store.x.size(0) == nodes, op,
            "x has {} rows, and there are {} nodes", store.x.size(0), nodes);
  require_rows(op, store, FieldKind::Node, nodes, "nodes");
  require_rows(op, store, FieldKind::Label, nodes, "nodes");
}

void require_edge_store(const std::string& op, const HeteroData& data, const EdgeType& type) {
  const EdgeStore& store = data[type];
  GNN_CHECK(store.edge_index.defined(), op, "it has no edge_index");
  GNN_CHECK(!store.x.defined(), op, "x belongs to a node type; a relation has edge_attr");
  require_only(op, store, {FieldKind::Edge}, "a relation, whose attributes are edge(\"name\")");
  const int64_t sources = data.num_nodes(type.source), targets = data.num_nodes(type.target);
  GNN_CHECK(store.edge_index.num_sources() == sources && store.edge_index.num_targets() == targets,
            op, "edge_index has {} sources and {} targets, but '{}' has {} nodes and '{}' has {}",
            store.edge_index.num_sources(), store.edge_index.num_targets(), type.source, sources,
            type.target, targets);
  require_rows(op, store, FieldKind::Edge, store.num_edges(), "edges");
  const Tensor& links = store.edge_label_index;
  if (!links.defined()) return;
  GNN_CHECK(is_integer(links.dtype()) && links.dim() == 2 && links.size(0) == 2, op,
            "edge_label_index needs integers [2, links], got {}", describe(links));
  for (const Tensor* rows : {&store.edge_label, &store.edge_label_time}) {
    GNN_CHECK(!rows->defined() || (rows->dim() > 0 && rows->size(0) == links.size(1)), op,
              "edge_label and edge_label_time need a row for each of the {} links, got {}",
              links.size(1), describe(*rows));
  }
}

}  // namespace

LinkData LinkData::to(Device device) const {
  LinkData moved = with_base_to<Data>(*this, device);
  move_tensors({&moved.edge_label_index, &moved.edge_label, &moved.edge_label_time}, device);
  return moved;
}

LinkData LinkData::to(DType dtype) const {
  LinkData cast = with_base_to<Data>(*this, dtype);
  cast.edge_label = Data{.y = edge_label}.to(dtype).y;
  return cast;
}

void NodeStore::set_num_nodes(int64_t count) {
  GNN_CHECK(count >= 0 && count <= kMaxIndex, "set_num_nodes",
            "the count must be in [0, 2^31), got {}", count);
  given_num_nodes = count;
}

int64_t NodeStore::num_nodes() const {
  const std::optional<int64_t> count = count_nodes(*this);
  GNN_CHECK(count, "NodeStore",
            "it has no field to count its nodes by; call set_num_nodes, or ask the graph's "
            "num_nodes(type)");
  return count.value_or(0);
}

NodeStore NodeStore::to(Device device) const {
  NodeStore moved = with_base_to<Data>(*this, device);
  move_tensors({&moved.n_id, &moved.input_id, &moved.batch, &moved.ptr}, device);
  return moved;
}

NodeStore NodeStore::to(DType dtype) const { return with_base_to<Data>(*this, dtype); }

EdgeStore EdgeStore::to(Device device) const {
  EdgeStore moved = with_base_to<LinkData>(*this, device);
  move_tensors({&moved.e_id, &moved.input_id}, device);
  return moved;
}

EdgeStore EdgeStore::to(DType dtype) const { return with_base_to<LinkData>(*this, dtype); }

std::optional<int64_t> detail::count_nodes(const NodeStore& store) {
  if (store.given_num_nodes) return store.given_num_nodes;
  if (store.x.defined()) return store.x.size(0);
  for (const Field& field : fields_of(store)) {
    const bool is_for_nodes = field.kind == FieldKind::Node || field.kind == FieldKind::Label;
    if (is_for_nodes && field.of(store).dim() > 0) return field.of(store).size(0);
  }
  return {};
}

Device detail::device_of(const HeteroData& data) {
  if (!data.edge_types().empty()) return device_of(data[data.edge_types()[0]]);
  for (const std::string& type : data.node_types()) {
    if (data[type].x.defined() || !fields_of(data[type]).empty()) return device_of(data[type]);
  }
  return device_of(data.graph_store());
}

void detail::require_consistent(std::string_view op, const HeteroData& data) {
  for (const std::string& type : data.node_types()) {
    const std::string where = fmt::format("{}: '{}'", op, type);
    require_node_store(where, data, type);
    if (data[type].attributes.empty()) continue;
    const Data graph = graph_of_nodes(data, type);
    require_consistent(where, graph);
    require_node_indices(where, graph);
  }
  for (const EdgeType& type : data.edge_types())
    require_edge_store(fmt::format("{}: '{}'", op, to_string(type)), data, type);
  require_only(op, data.graph_store(), {FieldKind::Graph}, "the whole graph");
}

Data detail::graph_of_nodes(const HeteroData& data, const std::string& type) {
  Data graph = static_cast<const Data&>(data[type]);
  graph.edge_index = {zeros({2, 0}, DType::Int64, device_of(data)), data.num_nodes(type)};
  return graph;
}

NodeStore detail::store_of_nodes(const Data& graph) {
  NodeStore store{graph, graph.num_nodes()};
  store.edge_index = {};
  return store;
}

Data detail::take_edges(const Data& data, const Tensor& positions) {
  const EdgeIndex& edges = data.edge_index;
  const Tensor near = positions.to(edges.device());
  Data part = take_fields(data, {.edges = near});
  part.edge_index = edges_between(take_rows(edges.source(), near), take_rows(edges.target(), near),
                                  edges.num_sources(), edges.num_targets());
  return part;
}

Tensor detail::pair_keys(const EdgeIndex& edges) {
  return edges.source() * edges.num_targets() + edges.target();
}

Tensor detail::find_sorted(const Tensor& sorted, const Tensor& values) {
  if (sorted.numel() == 0) return full_like(values, -1);
  const Tensor places = minimum(searchsorted(sorted, values), sorted.numel() - 1);
  return where(take_rows(sorted, places) == values, places, -1);
}

}  // namespace gnn
