// From a folder's tables and keys to nodes and edges.

#include <gnn/datasets/related_tables.h>
#include <gnn/datasets/triples.h>

#include <numeric>

#include "datasets/internal/columns.h"
#include "datasets/src/related/folder.h"
#include "datasets/src/related/folder_files.h"
#include "datasets/src/split.h"
#include "datasets/src/tables/node_table.h"
#include "datasets/src/tables/table_columns.h"
#include "gnn/internal/base/check.h"
#include "sparse/internal/edge_values.h"

namespace gnn {
namespace detail {
namespace {

int64_t count_nodes(const FolderTable& table) {
  return table.text ? table.text->rows() : table.ids.size();
}

bool gives_edges(const FolderTable& table, const ForeignKey& key) {
  return key.column != table.label && !table.is_ignored[key.column] && !key.target->is_left_out;
}

/// Those that keys, the label, the time and the schema settle.
void give_known_roles(Roles& roles, const FolderTable& table) {
  const bool holds_links = !table.links.empty();
  for (size_t c = 0; c < table.text->width(); ++c) {
    if (table.is_ignored[c]) roles.give(c, ColumnRole::Ignored);
  }
  for (const ForeignKey& key : table.foreign_keys) {
    if (!gives_edges(table, key)) {
      roles.give(key.column, ColumnRole::Ignored);
    } else if (!holds_links) {
      roles.give(key.column, ColumnRole::Target);
    }
  }
  if (table.key) roles.give(*table.key, holds_links ? ColumnRole::Ignored : ColumnRole::Id);
  if (holds_links) {
    roles.give(table.links[0], ColumnRole::Source);
    roles.give(table.links[1], ColumnRole::Target);
  }
  if (table.time && !roles.of(*table.time))
    roles.give_named(table.text->name(*table.time), ColumnRole::Time);
  if (table.label) {
    roles.give(*table.label, ColumnRole::Label);
    roles.give_named(table.text->name(*table.label), ColumnRole::Label);
  }
  roles.recall();
}

NodeTable nodes_of(FolderTable& table, std::vector<std::string>& notes) {
  NodeTable nodes{.name = table.name, .is_implied = !table.text};
  GraphDataset& rows = nodes.rows;
  const int64_t count = count_nodes(table);
  rows.data.edge_index = EdgeIndex(empty({2, 0}, DType::Int64), count);
  rows.node_ids = table.ids.names();
  if (!table.text) return nodes;
  if (table.key) nodes.key = table.text->name(*table.key);
  rows.first_id = table.key ? 0 : 1;
  ReadOptions& options = table.options;
  options.skip_labels = options.skip_labels || !table.label;
  const Schema trained = options.schema.value_or(Schema());
  Roles roles(*table.text, trained.nodes);
  give_known_roles(roles, table);
  give_feature_roles(roles, options);
  std::vector<int64_t> in_order(count);
  std::iota(in_order.begin(), in_order.end(), 0);
  join_node_table(rows, *table.text, roles, in_order, options);
  if (rows.data.y.defined() && rows.data.y.is_floating())
    rows.data.y = rows.data.y.to(options.dtype);
  settle_split(rows, options);
  std::ranges::move(std::exchange(rows.notes, {}), std::back_inserter(notes));
  return nodes;
}

/// Returns the rows that give an edge. With no `from`, the sources are the rows themselves.
std::vector<int64_t> set_edges_of_keys(Relation& relation, const FolderTable& table,
                                       const ForeignKey* from, const ForeignKey& to) {
  std::vector<int64_t> rows, sources, targets;
  for (int64_t row = 0; row < table.text->rows(); ++row) {
    const int64_t source = from != nullptr ? from->rows[row] : row, target = to.rows[row];
    if (std::min(source, target) == ForeignKey::kDangling) {
      ++relation.dangling_rows;
    } else if (std::min(source, target) == ForeignKey::kEmpty) {
      ++relation.empty_rows;
    } else {
      rows.push_back(row);
      sources.push_back(source);
      targets.push_back(target);
    }
  }
  relation.edge_index =
      edges_between(tensor(sources), tensor(targets),
                    count_nodes(from != nullptr ? *from->target : table), count_nodes(*to.target));
  return rows;
}

Relation relation_of_key(const FolderTable& table, const ForeignKey& key) {
  const std::string& column = table.text->name(key.column);
  Relation relation{
      .type = {table.name, column, key.target->name}, .table = table.name, .target_column = column};
  set_edges_of_keys(relation, table, nullptr, key);
  return relation;
}

Relation relation_of_join_table(FolderTable& table, std::vector<std::string>& notes) {
  TextTable& text = *table.text;
  ReadOptions& options = table.options;
  options.for_links = true;
  const ForeignKey &from = *table.foreign_key(table.links[0]),
                   &to = *table.foreign_key(table.links[1]);
  Relation relation{.type = {from.target->name, table.name, to.target->name},
                    .table = table.name,
                    .source_column = text.name(from.column),
                    .target_column = text.name(to.column)};
  const std::vector<int64_t> rows = set_edges_of_keys(relation, table, &from, to);
  const Schema trained = options.schema.value_or(Schema());
  Roles roles(text, trained.edges);
  give_known_roles(roles, table);
  std::vector<std::string> notes_on_ends;
  choose_edge_roles(roles, nullptr, options, notes_on_ends);
  table.time = roles.find(ColumnRole::Time);
  if (table.label && !options.skip_labels) {
    const Column cells =
        read_column(text,
                    {.column = *table.label, .role = ColumnRole::Label, .needs_numbers = true},
                    options)
            .column;
    relation.y = tensor(cells.numbers)[tensor(rows)].unsqueeze(1).to(options.dtype);
  }
  notes.insert(notes.end(), text.notes.begin(), text.notes.end());
  for (auto& [column, is_plain] : read_columns(text, roles, options, notes)) {
    if (!column.has_cells() || !column.has_numbers()) column.numbers = {};
    if (std::ssize(rows) < text.rows()) take_cells(column, rows);
    relation.columns.push_back(std::move(column));
  }
  return relation;
}

TableSchema schema_of(const FolderTable& table) {
  TableSchema schema{table.name, table.is_left_out, table.given.is_implied};
  if (table.is_left_out || !table.text) return schema;
  const TextTable& text = *table.text;
  if (table.key) schema.key = text.name(*table.key);
  if (table.time) schema.time = text.name(*table.time);
  if (!table.links.empty()) schema.links = {text.name(table.links[0]), text.name(table.links[1])};
  for (const ForeignKey& key : table.foreign_keys) {
    schema.references.emplace_back(text.name(key.column), key.target->name);
  }
  for (size_t c = 0; c < text.width(); ++c) {
    if (table.is_ignored[c]) schema.ignore.push_back(text.name(c));
  }
  return schema;
}

RelatedTables graph_of_folder(Folder& folder) {
  RelatedTables result{.notes = std::move(folder.notes)};
  FolderSchema schema{.guess = false};
  std::vector<FolderTable*> by_name;
  by_name.reserve(folder.tables.size());
  for (FolderTable& table : folder.tables) by_name.push_back(&table);
  std::ranges::sort(by_name, {}, &FolderTable::name);
  for (FolderTable* table : by_name) {
    if (table->label) {
      result.label_table = table->name;
      result.label_column = table->text->name(*table->label);
      schema.label = result.label_table + '.' + result.label_column;
    }
    if (!table->is_left_out && !table->links.empty()) {
      result.relations.push_back(relation_of_join_table(*table, result.notes));
    } else if (!table->is_left_out) {
      result.tables.push_back(nodes_of(*table, result.notes));
      for (const ForeignKey& key : table->foreign_keys) {
        if (gives_edges(*table, key)) result.relations.push_back(relation_of_key(*table, key));
      }
    }
    schema.tables.push_back(schema_of(*table));
  }
  result.schema = to_json(schema);
  return result;
}

void refuse_options_of_one_table(const std::string& folder, const ReadOptions& options) {
  GNN_CHECK(options.nodes.empty() && !options.id && !options.source && !options.target &&
                !options.weight && !options.features && options.header != false &&
                !options.shard_features,
            folder,
            "holds related tables, to which the options for one node table or edge table do not "
            "apply; name the keys in a schema, and leave columns out with --ignore");
  GNN_CHECK(options.split >= 0, folder, "the split must be at least 0, got {}", options.split);
  GNN_CHECK(options.dtype == DType::Float32 || options.dtype == DType::Float64, folder,
            "is read in float32 or float64, not in {}; cast the data afterwards",
            to_string(options.dtype));
}

}  // namespace
}  // namespace detail

using namespace detail;

bool holds_related_tables(const std::filesystem::path& path) {
  return files_ending_in(path, {".csv", ".tsv"}).size() > 1 && !holds_triples(path) &&
         !has_graph_layout(path);
}

RelatedTables read_related_tables(const std::filesystem::path& folder, const ReadOptions& options,
                                  const RelatedOptions& related) try {
  refuse_options_of_one_table(folder.string(), options);
  const FolderSchema schema = parse_folder_schema(folder.string(), related.schema);
  Folder tables(folder, schema, options);
  for (const auto& [name, trained] : related.trained) {
    if (FolderTable* table = tables.find(name)) table->options.schema = trained;
  }
  find_primary_keys(tables);
  if (const auto& label = options.label ? options.label : schema.label) find_label(tables, *label);
  find_foreign_keys(tables);
  find_join_tables(tables, related.relation);
  GNN_CHECK(std::ranges::any_of(tables.tables,
                                [](const auto& table) { return !table.foreign_keys.empty(); }) ||
                !schema.guess,
            tables.path,
            "no column of its tables points to a table by both its name and its values; name the "
            "keys in a schema, or if one file is an edge list, name that file{}",
            tables.notes.empty() ? "" : ". " + tables.notes.front());
  cut_off_label(tables);
  cut_off_relation(tables, related.relation);
  return graph_of_folder(tables);
} catch (const std::bad_alloc&) {
  throw_no_room_to_read(folder);
}

}  // namespace gnn
