#include <gnn/datasets/related_tables.h>

#include "datasets/src/tables/name_list.h"
#include "gnn/internal/base/check.h"

namespace gnn {

using namespace detail;

namespace {

template <class Part, class NameOf>
const Part& part_named(std::string_view kind, std::string_view name, const std::vector<Part>& parts,
                       const NameOf& name_of) {
  std::vector<std::string> names;
  for (const Part& part : parts) {
    if (folded(names.emplace_back(std::invoke(name_of, part))) == folded(name)) return part;
  }
  fail("related tables", "there is no {} {}; there are {}", kind, in_quotes(name),
       names.empty() ? "none" : name_list(names));
}

/// Undefined if no column holds times.
Tensor times_in(const std::vector<Column>& columns) {
  const auto time = std::ranges::find(columns, ColumnRole::Time, &Column::role);
  return time == columns.end() || !time->has_numbers() || time->width != 1 ? Tensor()
                                                                           : tensor(time->numbers);
}

/// A file's name, without what would steer a terminal.
std::string shown(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, '?');
  return name;
}

std::string columns_with_cells(const std::vector<Column>& columns) {
  constexpr size_t kListed = 12;
  std::string text;
  size_t count = 0;
  for (const Column& column : columns) {
    if (!column.has_cells() || ++count > kListed) continue;
    text += fmt::format("{} {} ({})", count == 1 ? ";" : ",", shown(column.name),
                        column.role == ColumnRole::Time ? "time" : to_string(column.kind));
  }
  return count > kListed ? fmt::format("{} and {} more", text, count - kListed) : text;
}

}  // namespace

const NodeTable& RelatedTables::table(std::string_view name) const {
  return part_named("table of nodes", name, tables, &NodeTable::name);
}

const Relation& RelatedTables::relation(std::string_view name) const {
  return part_named("relation", name, relations, &Relation::name);
}

HeteroData RelatedTables::graph() const {
  HeteroData data;
  for (const NodeTable& nodes : tables) {
    NodeStore& store = data[nodes.name];
    static_cast<Data&>(store) = static_cast<const Data&>(nodes.rows.data);
    store.edge_index = {};
    store.time = times_in(nodes.rows.node_columns);
    store.set_num_nodes(nodes.rows.data.num_nodes());
  }
  for (const Relation& links : relations) {
    EdgeStore& store = data[links.type];
    store.edge_index = links.edge_index;
    if (const Tensor times = times_in(links.columns); times.defined()) store.edge("time") = times;
    if (links.y.defined()) store.edge("label") = links.y;
  }
  return data;
}

std::string to_string(const RelatedTables& tables) {
  std::string text;
  for (const NodeTable& table : tables.tables) {
    text += fmt::format("table {}: {} rows, {}{}\n", shown(table.name), table.rows.data.num_nodes(),
                        table.is_implied    ? "known by their ids alone"
                        : table.key.empty() ? "no key"
                                            : "key " + shown(table.key),
                        columns_with_cells(table.rows.node_columns));
  }
  for (const Relation& relation : tables.relations) {
    text += fmt::format("relation {}: {} -> {}, {} edges", shown(relation.name()),
                        shown(relation.type.source), shown(relation.type.target),
                        relation.edge_index.num_edges());
    if (relation.empty_rows > 0) text += fmt::format(", {} empty", relation.empty_rows);
    if (relation.dangling_rows > 0) text += fmt::format(", {} to no row", relation.dangling_rows);
    text += columns_with_cells(relation.columns) + '\n';
  }
  if (tables.label_table.empty()) return text;
  return text + fmt::format("label {}.{}\n", shown(tables.label_table), shown(tables.label_column));
}

}  // namespace gnn
