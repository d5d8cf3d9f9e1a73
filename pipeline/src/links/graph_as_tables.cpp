#include "pipeline/src/links/graph_as_tables.h"

#include <fmt/format.h>
#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/settings.h>

#include "datasets/internal/columns.h"
#include "gnn/internal/base/check.h"
#include "io/internal/table/fields.h"
#include "io/internal/table/unicode.h"

namespace gnn::pipeline {
namespace {

/// The nodes that an index picks, with no edge and no label.
NodeTable table_of_nodes(std::string name, const GraphDataset& dataset, const Tensor& nodes,
                         bool has_features) {
  NodeTable table{std::move(name)};
  GraphDataset& rows = table.rows;
  const std::vector<int64_t> numbers = nodes.to_vector<int64_t>();
  rows.data.edge_index = EdgeIndex(zeros({2, 0}, DType::Int64), nodes.numel());
  for (const int64_t node : numbers) rows.node_ids.push_back(dataset.id_of(node));
  if (!has_features) return table;
  if (const Features& x = dataset.data.x; x.defined())
    rows.data.x = is_floating(x.dtype()) ? x[nodes] : x[nodes].to(DType::Float32);
  rows.feature_names = dataset.feature_names;
  rows.node_columns = dataset.node_columns;
  for (Column& column : rows.node_columns) detail::take_cells(column, numbers);
  return table;
}

/// The reader tells the second kind of node by its column's name before each id.
void strip_kind(const std::string& column, std::vector<std::string>& ids) {
  for (std::string& id : ids)
    id.erase(0, (id.starts_with(column + ':') ? column.size() : id.find(':')) + 1);
}

/// The place of each of `ends` among `nodes`.
Tensor renumbered(const Tensor& ends, const Tensor& nodes, int64_t count) {
  std::vector<int64_t> places(count);
  for (int64_t place = 0; const int64_t node : nodes.to_vector<int64_t>()) places[node] = place++;
  return tensor(places)[ends];
}

void add_two_sides(RelatedTables& tables, Relation& relation, const GraphDataset& dataset,
                   const Column* prefixed) {
  const int64_t count = dataset.data.num_nodes();
  const EdgeIndex& edges = dataset.data.edge_index;
  const Tensor ends[] = {edges.source(), edges.target()};
  Tensor is_on_side[] = {index_to_mask(ends[0], count), index_to_mask(ends[1], count)};
  const int second_kind = prefixed == nullptr ? -1 : prefixed->role == ColumnRole::Source ? 0 : 1;
  if (prefixed != nullptr) is_on_side[1 - second_kind] = ~is_on_side[second_kind];
  if (const auto alone = sum(~(is_on_side[0] | is_on_side[1])).item<int64_t>(); alone > 0)
    tables.notes.push_back(fmt::format("Nodes with no link, which are on neither side: {}", alone));
  std::vector<Tensor> numbers;
  for (const int side : {0, 1}) {
    const Tensor nodes = mask_to_index(is_on_side[side]);
    tables.tables.push_back(
        table_of_nodes(side == 0 ? "source" : "target", dataset, nodes, side != second_kind));
    if (side == second_kind) strip_kind(prefixed->name, tables.tables.back().rows.node_ids);
    numbers.push_back(renumbered(ends[side], nodes, count));
  }
  relation.type = {"source", "link", "target"};
  relation.edge_index = EdgeIndex(stack(numbers), tables.tables[0].rows.data.num_nodes(),
                                  tables.tables[1].rows.data.num_nodes());
}

Column& column_named(std::vector<Column>& columns, const std::string& name,
                     const std::string& file) {
  std::vector<std::string> names;
  for (Column& column : columns) {
    if (column.name == name) return column;
    names.push_back(detail::in_quotes(column.name));
  }
  for (Column& column : columns) {
    if (detail::folded(column.name) == detail::folded(name)) return column;
  }
  const int64_t number = detail::parse_integer(name).value_or(-1);
  GNN_CHECK(!columns.empty(), file, "is no edge table, so --label cannot name a column of ratings");
  GNN_CHECK(number >= 0 && number < std::ssize(columns), file,
            "has no column {} of ratings; its columns are {}", detail::in_quotes(name),
            fmt::join(names, ", "));
  return columns[number];
}

void take_ratings(RelatedTables& tables, Relation& relation, const std::string& label) {
  Column& column = column_named(relation.columns, label, relation.table);
  for (size_t row = 0; row < column.codes.size(); ++row) {
    if (column.codes[row] < 0) continue;
    const std::string& text = column.texts[column.codes[row]];
    GNN_CHECK(detail::parse_number(text, false).has_value(), relation.table,
              "link {}, counted from 1, has {} in the column {}, and a rating is a number; correct "
              "it, or list it with --missing",
              row + 1, detail::in_quotes(text), detail::in_quotes(column.name));
  }
  GNN_CHECK(column.has_cells() && column.has_numbers() && column.width == 1, relation.table,
            "a rating is a number for each link, and the column {} has the role {} and the kind {}",
            detail::in_quotes(column.name), to_string(column.role), to_string(column.kind));
  relation.y = tensor(std::exchange(column.numbers, {})).unsqueeze(1);
  column.role = ColumnRole::Label;
  tables.label_table = relation.table;
  tables.label_column = column.name;
}

}  // namespace

RelatedTables graph_as_tables(GraphDataset dataset, const GraphAsTablesOptions& options) {
  if (dataset.has_many_graphs())
    throw UsageError("--task link predicts links within one graph, and this data has many");
  GNN_CHECK(dataset.data.num_edges() > 0, options.name, "has no links");
  const int64_t count = dataset.data.num_nodes();
  const EdgeIndex& edges = dataset.data.edge_index;
  RelatedTables tables;
  Relation relation{.type = {"node", "link", "node"},
                    .edge_index = edges,
                    .table = options.name,
                    .source_column = "source",
                    .target_column = "target",
                    .columns = std::move(dataset.edge_columns)};
  const Column* prefixed = nullptr;
  for (const Column& column : relation.columns) {
    if (column.has_own_ids) prefixed = &column;
    if (column.role == ColumnRole::Source) relation.source_column = column.name;
    if (column.role == ColumnRole::Target) relation.target_column = column.name;
  }
  const bool are_ends_apart =
      !any(index_to_mask(edges.source(), count) & index_to_mask(edges.target(), count))
           .item<bool>();
  if (prefixed != nullptr || options.is_two_sided.value_or(are_ends_apart)) {
    add_two_sides(tables, relation, dataset, prefixed);
  } else {
    tables.tables.push_back(table_of_nodes("node", dataset, arange(count), /*has_features=*/true));
  }
  if (options.label) take_ratings(tables, relation, *options.label);
  tables.relations.push_back(std::move(relation));
  return tables;
}

}  // namespace gnn::pipeline
