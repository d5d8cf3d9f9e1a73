#include "datasets/internal/part_rows.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>

#include <numeric>

#include "data/internal/fields.h"
#include "gnn/internal/indexing/gather.h"

namespace gnn::detail {
namespace {

template <class T>
std::vector<T> rows_at(const std::vector<T>& cells, const Tensor& rows, int64_t width = 1) {
  std::vector<T> taken;
  if (cells.empty()) return taken;
  taken.reserve(rows.numel() * width);
  for (const int64_t row : rows.to_vector<int64_t>())
    taken.insert(taken.end(), cells.begin() + row * width, cells.begin() + (row + 1) * width);
  return taken;
}

std::vector<Column> columns_at(const std::vector<Column>& columns, const Tensor& rows) {
  std::vector<Column> taken;
  taken.reserve(columns.size());
  for (const Column& column : columns) {
    taken.push_back({static_cast<const ColumnType&>(column),
                     rows_at(column.numbers, rows, column.width), rows_at(column.codes, rows),
                     column.texts});
  }
  return taken;
}

GraphDataset dataset_at(const GraphDataset& whole, const Tensor& nodes, const Tensor& edges) {
  return {.data = {take_fields(whole.data, {nodes, edges, nodes})},
          .task = whole.task,
          .node_ids = rows_at(whole.node_ids, nodes),
          .first_id = whole.first_id,
          .class_names = whole.class_names,
          .feature_names = whole.feature_names,
          .node_columns = columns_at(whole.node_columns, nodes),
          .edge_columns = columns_at(whole.edge_columns, edges),
          .has_drawn_split = whole.has_drawn_split};
}

template <class T>
void append_all(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

void append_cells(std::vector<Column>& to, const std::vector<Column>& more) {
  for (size_t c = 0; c < to.size(); ++c) {
    append_all(to[c].numbers, more[c].numbers);
    append_all(to[c].codes, more[c].codes);
  }
}

SparseMatrix joined_sparse_features(const std::vector<PartRows>& runs) {
  std::vector<Tensor> rows, columns, values;
  int64_t count = 0;
  for (const PartRows& run : runs) {
    const SparseMatrix& x = run.dataset.data.x.sparse();
    rows.push_back(x.pattern().row_indices() + count);
    columns.push_back(x.pattern().col_indices());
    values.push_back(x.values());
    count += x.rows();
  }
  return SparseMatrix::from_coo(cat(rows), cat(columns), cat(values), count,
                                runs[0].dataset.data.num_features());
}

std::vector<int32_t> parts_of_targets(const EdgeIndex& edges, const std::vector<int32_t>& part_of) {
  std::vector<int32_t> parts(edges.num_edges());
  const int64_t* targets = address<int64_t>(edges.target());
  for (size_t e = 0; e < parts.size(); ++e) parts[e] = part_of[targets[e]];
  return parts;
}

}  // namespace

PartRows PartRows::take(const Tensor& nodes, const Tensor& edges) const {
  return {dataset_at(dataset, nodes, edges), take_rows(n_id, nodes), take_rows(e_id, edges),
          take_rows(sources, edges), take_rows(targets, edges)};
}

PartRows join_rows(std::vector<PartRows> runs) {
  if (runs.size() == 1) return std::move(runs[0]);
  // Each field is freed as it is joined.
  const auto join = [&](const auto& field_in) {
    std::vector<Tensor> each;
    each.reserve(runs.size());
    for (PartRows& run : runs) each.push_back(std::exchange(field_in(run), {}));
    field_in(runs[0]) = cat(each);
  };
  for (Tensor PartRows::*member :
       {&PartRows::n_id, &PartRows::e_id, &PartRows::sources, &PartRows::targets}) {
    join([&](PartRows& run) -> Tensor& { return run.*member; });
  }
  GraphDataset& all = runs[0].dataset;
  for (const Field& field : fields_of(all.data)) {
    if (field.kind != FieldKind::Graph)
      join([&](PartRows& run) -> Tensor& { return field.in(run.dataset.data); });
  }
  if (all.data.x.is_sparse()) {
    all.data.x = joined_sparse_features(runs);
  } else if (all.data.x.defined()) {
    join([](PartRows& run) -> Features& { return run.dataset.data.x; });
  }
  for (size_t i = 1; i < runs.size(); ++i) {
    append_all(all.node_ids, runs[i].dataset.node_ids);
    append_cells(all.node_columns, runs[i].dataset.node_columns);
    append_cells(all.edge_columns, runs[i].dataset.edge_columns);
  }
  return std::move(runs[0]);
}

ByPart::ByPart(const std::vector<int32_t>& part_of, int64_t parts)
    : starts(parts + 1), order(empty({std::ssize(part_of)}, DType::Int64)) {
  for (const int32_t part : part_of) ++starts[part];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  auto* sorted = address<int64_t>(order);
  for (int64_t i = std::ssize(part_of); i-- > 0;) sorted[--starts[part_of[i]]] = i;
}

std::vector<int64_t> ByPart::places() const {
  std::vector<int64_t> place_of(order.numel());
  const int64_t* sorted = address<int64_t>(order);
  for (int64_t place = 0; place < std::ssize(place_of); ++place) place_of[sorted[place]] = place;
  return place_of;
}

GraphCut::GraphCut(EdgeIndex graph, const Tensor& part_of_node, int64_t parts)
    : edge_index(std::move(graph)),
      part_of(part_of_node.to_vector<int32_t>()),
      nodes(part_of, parts),
      edges(parts_of_targets(edge_index, part_of), parts),
      place_of(nodes.places()) {}

PartRows GraphCut::rows_of(const GraphDataset& whole, int64_t part) const {
  const Tensor n_id = nodes.of(part).clone(), e_id = edges.of(part).clone();
  const auto places_of = [&](const Tensor& ends) {
    Tensor own = take_rows(ends, e_id);
    for (int64_t& end : std::span(address<int64_t>(own), own.numel())) end = place_of[end];
    return own;
  };
  return {dataset_at(whole, n_id, e_id), n_id, e_id, places_of(edge_index.source()),
          places_of(edge_index.target())};
}

}  // namespace gnn::detail
