#include "pipeline/src/links/link_times.h"

#include <cmath>

namespace gnn::pipeline {
namespace {

bool holds_dates(const Column& column) {
  return column.has_cells() && column.kind == ColumnKind::Date;
}

const Column* declared_time(const std::vector<Column>& columns) {
  const auto found = std::ranges::find(columns, ColumnRole::Time, &Column::role);
  return found == columns.end() || found->numbers.empty() || found->width != 1 ? nullptr : &*found;
}

/// Takes in the times of the rows at one end of the edges. `pick` passes over a NaN.
void take_times(LinkTimes& times, const NodeTable& table, const Column& column, const Tensor& ends,
                double (*pick)(double, double)) {
  if (times.name.empty()) times.name = table.name + '.' + column.name;
  times.values.resize(ends.numel(), NAN);
  for (size_t edge = 0; const int64_t row : ends.to_vector<int64_t>()) {
    times.values[edge] = pick(times.values[edge], column.numbers[row]);
    ++edge;
  }
}

}  // namespace

LinkTimes times_of(const RelatedTables& tables, const Relation& relation) {
  if (const Column* own = declared_time(relation.columns)) return {own->name, own->numbers};
  const NodeTable& sources = tables.table(relation.type.source);
  const NodeTable& targets = tables.table(relation.type.target);
  const EdgeIndex& edges = relation.edge_index;
  LinkTimes times;
  if (const Column* column = declared_time(sources.rows.node_columns))
    take_times(times, sources, *column, edges.source(), std::fmax);
  if (relation.is_join_table()) {
    if (const Column* column = declared_time(targets.rows.node_columns))
      take_times(times, targets, *column, edges.target(), std::fmax);
  } else if (times.name.empty()) {
    for (const Column& column : sources.rows.node_columns) {
      if (holds_dates(column)) take_times(times, sources, column, edges.source(), std::fmin);
    }
  }
  return times;
}

std::string date_column_at_ends(const RelatedTables& tables, const Relation& relation) {
  for (const std::string& name : {relation.type.source, relation.type.target}) {
    const std::vector<Column>& columns = tables.table(name).rows.node_columns;
    const auto found = std::ranges::find_if(columns, holds_dates);
    if (found != columns.end()) return name + '.' + found->name;
  }
  return {};
}

}  // namespace gnn::pipeline
