#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>

#include <cmath>

#include "data/internal/stores.h"
#include "sparse/internal/edge_values.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kHomogeneous = "to_homogeneous";

/// A node type or a relation, and where its rows come to stand.
struct TypeRows {
  std::string name;
  const Data* store;
  int64_t first, count;
};

/// The types' rows one after another, in the type that holds them all.
template <class Get>
Tensor stacked(const std::vector<TypeRows>& types, const std::string& name, const Get& get) {
  const bool pads = name == "x" || name == "edge_attr";
  Shape shape;
  Tensor first;
  DType dtype = DType::Bool;
  for (const TypeRows& type : types) {
    const Tensor value = get(*type.store);
    if (!value.defined()) continue;
    const Shape own = with_rows(value.shape(), 0);
    if (!first.defined()) std::tie(first, shape) = std::pair(value, own);
    const bool is_padded = pads && own.size() == 2 && shape.size() == 2;
    GNN_CHECK((is_padded || own == shape) && value.device() == first.device(), kHomogeneous,
              "{} is {} in '{}', and {} in an earlier type", name, describe(value), type.name,
              describe(first));
    shape = std::max(shape, own);
    dtype = promote_types(dtype, value.dtype());
  }
  if (!first.defined()) return {};
  const double absent = pads || dtype == DType::Bool ? 0
                        : name == "edge_weight"      ? 1
                        : is_floating(dtype)         ? NAN
                                                     : -1;
  std::vector<Tensor> parts;
  for (const TypeRows& type : types) {
    const Tensor value = get(*type.store);
    Tensor part = value.defined()
                      ? value.to(dtype)
                      : full(with_rows(shape, type.count), absent, dtype, first.device());
    if (part.dim() == 2 && part.size(1) < shape[1])
      part = cat({part, zeros({type.count, shape[1] - part.size(1)}, dtype, first.device())}, 1);
    parts.push_back(part);
  }
  return cat(parts);
}

Features stacked_features(const std::vector<TypeRows>& types) {
  if (std::ranges::none_of(types, [](const TypeRows& type) { return type.store->x.is_sparse(); }))
    return stacked(types, "x", [](const Data& store) { return Tensor(store.x); });
  std::vector<Tensor> rows, columns, values;
  int64_t width = 0;
  for (const TypeRows& type : types) {
    const Features& x = type.store->x;
    if (!x.defined()) continue;
    const SparseMatrix sparse = x.is_sparse() ? x.sparse() : SparseMatrix::from_dense(x);
    rows.push_back(sparse.pattern().row_indices() + type.first);
    columns.push_back(sparse.pattern().col_indices());
    values.push_back(sparse.values());
    width = std::max(width, sparse.cols());
  }
  return SparseMatrix::from_coo(cat(rows), cat(columns), cat(values),
                                types.back().first + types.back().count, width);
}

Tensor stacked_indices(const std::vector<TypeRows>& types, const Field& field) {
  std::vector<Tensor> parts;
  for (const TypeRows& type : types) {
    if (field.of(*type.store).defined()) parts.push_back(field.of(*type.store) + type.first);
  }
  return cat(parts, -1);
}

/// Sets all fields that the types have, and `tag`: each row's type.
void stack_fields(const std::vector<TypeRows>& types, const Field& tag, Device device, Data& all) {
  std::vector<Tensor> tags = {zeros({0}, DType::Int64, device)};
  for (const TypeRows& type : types) {
    GNN_CHECK(!tag.of(*type.store).defined(), kHomogeneous,
              "'{}' has an attribute {} already; rename it", type.name, tag.key());
    tags.push_back(full({type.count}, static_cast<double>(tags.size() - 1), DType::Int64, device));
    for (const Field& field : fields_of(*type.store)) {
      if (field.of(all).defined()) continue;
      field.in(all) =
          field.kind == FieldKind::NodeIndex
              ? stacked_indices(types, field)
              : stacked(types, field.key(), [&](const Data& store) { return field.of(store); });
    }
  }
  tag.in(all) = cat(tags);
}

}  // namespace

Data HeteroData::to_homogeneous() const {
  require_consistent(kHomogeneous, *this);
  const Device device = device_of(*this);
  std::vector<TypeRows> node_rows, edge_rows;
  std::map<std::string, int64_t> first_node;
  int64_t nodes = 0;
  for (const std::string& type : node_types()) {
    node_rows.push_back({type, &nodes_.at(type), first_node[type] = nodes, num_nodes(type)});
    nodes += node_rows.back().count;
  }
  std::vector<Tensor> sources = {zeros({0}, DType::Int64, device)}, targets = sources;
  for (const EdgeType& type : edge_types()) {
    const EdgeStore& store = edges_.at(type);
    edge_rows.push_back({to_string(type), &store, 0, store.num_edges()});
    sources.push_back(store.edge_index.source().to(device) + first_node[type.source]);
    targets.push_back(store.edge_index.target().to(device) + first_node[type.target]);
  }
  Data all = graph_store_;
  all.x = stacked_features(node_rows);
  all.edge_index = edges_between(cat(sources), cat(targets), nodes, nodes);
  stack_fields(node_rows, field_named(Owner::Node, "node_type"), device, all);
  stack_fields(edge_rows, field_named(Owner::Edge, "edge_type"), device, all);
  return all;
}

}  // namespace gnn
