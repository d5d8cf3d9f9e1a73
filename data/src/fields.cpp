#include "data/internal/fields.h"

#include "gnn/internal/indexing/gather.h"

namespace gnn::detail {
namespace {

Tensor take(const Tensor& field, const Tensor& rows) {
  if (!field.defined()) return {};
  const Tensor near = rows.to(field.device());
  return field.requires_grad() ? field[near] : take_rows(field, near);
}

}  // namespace

Device device_of(const Data& data) {
  if (data.edge_index.defined()) return data.edge_index.device();
  return data.x.defined() ? data.x.device() : Device::cpu();
}

int64_t count_labels(const Data& data) {
  for (const auto& [name, field] : kLabelFields) {
    if ((data.*field).defined()) return (data.*field).dim() == 0 ? 1 : (data.*field).size(0);
  }
  return 0;
}

void require_consistent(std::string_view op, const Data& data) {
  GNN_CHECK(!data.edge_index.defined() || data.edge_index.num_nodes() == data.num_nodes(), op,
            "x has {} rows, and edge_index has {} nodes", data.num_nodes(),
            data.edge_index.num_nodes());
  const auto require_rows = [&](std::span<const Field> fields, int64_t rows, const char* noun) {
    for (const auto& [name, field] : fields) {
      const Tensor& value = data.*field;
      GNN_CHECK(!value.defined() || (value.dim() == 0 ? 1 : value.size(0)) == rows, op,
                "{} has the shape {}, and needs a row for each of the {} {}", name,
                to_string(value.shape()), rows, noun);
    }
  };
  require_rows(kEdgeFields, data.num_edges(), "edges");
  require_rows(kLabelFields, count_labels(data), "labels");
}

Data take_fields(const Data& data, const RowChoice& rows) {
  Data taken;
  taken.x = data.x.is_sparse() ? data.x[rows.nodes.to(data.x.device())]
                               : Features(take(data.x, rows.nodes));
  for (const auto& [name, field] : kEdgeFields) taken.*field = take(data.*field, rows.edges);
  for (const auto& [name, field] : kLabelFields) taken.*field = take(data.*field, rows.labels);
  return taken;
}

}  // namespace gnn::detail
