#include "data/internal/fields.h"

#include <gnn/indexing/gather.h>
#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>

#include <cctype>

#include "gnn/internal/base/check.h"
#include "gnn/internal/indexing/gather.h"

namespace gnn::detail {
namespace {

const std::vector<Field>& members() {
  static const std::vector<Field> kMembers = {{"edge_weight", FieldKind::Edge, &Data::edge_weight},
                                              {"edge_attr", FieldKind::Edge, &Data::edge_attr},
                                              {"y", FieldKind::Label, &Data::y},
                                              {"train_mask", FieldKind::Label, &Data::train_mask},
                                              {"val_mask", FieldKind::Label, &Data::val_mask},
                                              {"test_mask", FieldKind::Label, &Data::test_mask},
                                              {"pos", FieldKind::Node, &Data::pos},
                                              {"time", FieldKind::Node, &Data::time}};
  return kMembers;
}

FieldKind kind_of(Owner owner) {
  if (owner == Owner::Node) return FieldKind::Node;
  if (owner == Owner::Edge) return FieldKind::Edge;
  return owner == Owner::Graph ? FieldKind::Graph : FieldKind::NodeIndex;
}

int64_t rows_in(const Tensor& value) { return value.dim() == 0 ? 1 : value.size(0); }

void require_field_rows(std::string_view op, const Data& data, const Field& field, int64_t rows,
                        const char* noun) {
  const Tensor value = field.of(data);
  GNN_CHECK(rows_in(value) == rows, op,
            "{} has the shape {}, and needs a row for each of the {} {}", field.key(),
            to_string(value.shape()), rows, noun);
}

Tensor take(const Tensor& field, const Tensor& rows) {
  if (!field.defined() || !rows.defined()) return field;
  const Tensor near = rows.to(field.device()), from = field.dim() == 0 ? field.unsqueeze(0) : field;
  return field.requires_grad() ? from[near] : take_rows(from, near);
}

/// A node that is chosen twice goes by its first place.
Tensor among_nodes(const Tensor& indices, const Tensor& nodes) {
  if (!nodes.defined()) return indices;
  if (nodes.numel() == 0) return indices.slice(-1, 0, 0);
  const auto [sorted, numbers] = sort(nodes.to(indices.device()));
  const Tensor places = minimum(searchsorted(sorted, indices), nodes.numel() - 1);
  const auto at_places = [&](const Tensor& values) {
    return take_rows(values, places).reshape(indices.shape());
  };
  const Tensor whole = mask_to_index(all(as_items(at_places(sorted) == indices), 0));
  return index_select(at_places(numbers), -1, whole).to(indices.dtype());
}

}  // namespace

Tensor Field::of(const Data& data) const {
  if (member != nullptr) return data.*member;
  const auto found = data.attributes.find({owner, name});
  return found == data.attributes.end() ? Tensor() : found->second;
}

Tensor& Field::in(Data& data) const {
  return member != nullptr ? data.*member : data.attributes[{owner, name}];
}

std::string Field::key() const {
  return member != nullptr
             ? name
             : fmt::format("{}.{}", std::ranges::find(kOwners, owner, &Named<Owner>::second)->first,
                           name);
}

Field field_named(Owner owner, const std::string& name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  GNN_CHECK(!name.empty() && std::ranges::all_of(name, is_plain), "Data",
            "an attribute's name has only letters, digits and '_', got '{}'", name);
  GNN_CHECK(name != "x" && name != "edge_index", "Data", "'{}' is a field; write data.{}", name,
            name);
  for (const Field& field : members()) {
    if (field.name == name && field.kind == kind_of(owner)) return field;
  }
  return {name, kind_of(owner), nullptr, owner};
}

std::vector<Field> fields_of(const Data& data) {
  std::vector<Field> fields;
  for (const Field& field : members()) {
    if ((data.*field.member).defined()) fields.push_back(field);
  }
  for (const auto& [key, value] : data.attributes) {
    if (value.defined()) fields.push_back({key.second, kind_of(key.first), nullptr, key.first});
  }
  return fields;
}

void drop_labels(Data& data) {
  for (const Field& field : members()) {
    if (field.kind == FieldKind::Label) field.in(data) = {};
  }
}

Device device_of(const Data& data) {
  if (data.edge_index.defined()) return data.edge_index.device();
  if (data.x.defined()) return data.x.device();
  const std::vector<Field> fields = fields_of(data);
  return fields.empty() ? Device::cpu() : fields[0].of(data).device();
}

int64_t count_labels(const Data& data) {
  for (const Field& field : members()) {
    if (field.kind == FieldKind::Label && field.of(data).defined()) return rows_in(field.of(data));
  }
  return 0;
}

void require_consistent(std::string_view op, const Data& data) {
  GNN_CHECK(!data.edge_index.defined() || data.edge_index.num_nodes() == data.num_nodes(), op,
            "x has {} rows, and edge_index has {} nodes", data.num_nodes(),
            data.edge_index.num_nodes());
  for (const Field& field : fields_of(data)) {
    if (field.kind == FieldKind::Node)
      require_field_rows(op, data, field, data.num_nodes(), "nodes");
    if (field.kind == FieldKind::Edge)
      require_field_rows(op, data, field, data.num_edges(), "edges");
    if (field.kind == FieldKind::Label)
      require_field_rows(op, data, field, count_labels(data), "labels");
    if (field.kind != FieldKind::NodeIndex) continue;
    const Tensor indices = field.of(data);
    GNN_CHECK(is_integer(indices.dtype()) && indices.dim() > 0 && as_items(indices).size(0) > 0, op,
              "{} is {}, and needs integers whose last dimension lists the items", field.key(),
              describe(indices));
  }
}

void require_rows(std::string_view op, const Data& data, FieldKind kind, int64_t rows,
                  const char* noun) {
  for (const Field& field : fields_of(data)) {
    if (field.kind == kind) require_field_rows(op, data, field, rows, noun);
  }
}

void require_graph_rows(std::string_view op, const Data& data, int64_t graphs) {
  require_rows(op, data, FieldKind::Graph, graphs, "graphs");
}

void require_node_indices(std::string_view op, const Data& data) {
  for (const Field& field : fields_of(data)) {
    if (field.kind != FieldKind::NodeIndex) continue;
    const Tensor indices = field.of(data);
    Groups::of(fmt::format("{}: {}", op, field.key()), indices.reshape({indices.numel()}),
               data.num_nodes());
  }
}

Tensor as_items(const Tensor& indices) {
  return indices.reshape(
      {element_count(std::span(indices.shape()).first(indices.dim() - 1)), indices.size(-1)});
}

Tensor chosen_rows(std::string_view op, const Tensor& given, int64_t rows, Device device) {
  GNN_CHECK(given.defined() && (given.dtype() != DType::Bool || given.shape() == Shape{rows}), op,
            "needs an index, or a mask of {} elements, got {}", rows, describe(given));
  return given.dtype() == DType::Bool ? mask_to_index(given.to(device))
                                      : Groups::of(op, given.to(device), rows)->index();
}

Data take_fields(const Data& data, const RowChoice& rows) {
  Data taken;
  taken.x = !rows.nodes.defined() ? data.x
            : data.x.is_sparse()  ? data.x[rows.nodes.to(data.x.device())]
                                  : Features(take(data.x, rows.nodes));
  for (const Field& field : fields_of(data)) {
    const Tensor value = field.of(data);
    Tensor& place = field.in(taken);
    switch (field.kind) {
      case FieldKind::Node: place = take(value, rows.nodes); break;
      case FieldKind::Edge: place = take(value, rows.edges); break;
      case FieldKind::Label: place = take(value, rows.labels); break;
      case FieldKind::Graph: place = take(value, rows.graphs); break;
      case FieldKind::NodeIndex:
        place = rows.renumber ? rows.renumber(value) : among_nodes(value, rows.nodes);
    }
  }
  return taken;
}

}  // namespace gnn::detail
