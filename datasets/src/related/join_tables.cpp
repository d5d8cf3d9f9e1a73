// Whether a table's rows are links between two other tables, or nodes.

#include "datasets/src/related/folder.h"
#include "gnn/internal/base/check.h"

namespace gnn::detail {
namespace {

/// The open columns that are named as some thing's ids, but point to no table.
Places ids_of_no_table(const FolderTable& table) {
  Places found;
  for (size_t c = 0; c < table.text->width(); ++c) {
    if (table.is_open(c) && c != table.label && !thing_of_id(table.heading(c)).empty())
      found.push_back(c);
  }
  return found;
}

/// The table of the things that this column names, which has no file.
FolderTable& implied_table(Folder& folder, const FolderTable& table, size_t column) {
  const ColumnName heading = table.heading(column);
  // "source_id" and "target_id" are things of one kind, as are "from_user_id" and "to_user_id".
  std::string name = thing_of_id(heading);
  if (heading.end()) name = heading.words().size() > 2 ? heading.words()[1] : "node";
  while (const FolderTable* taken = folder.find(name)) {
    if (taken->given.is_implied) break;
    name += "_id";
  }
  if (FolderTable* known = folder.find(name)) return *known;
  FolderTable& implied = folder.tables.emplace_back(name);
  implied.given.is_implied = true;
  implied.key_name = heading;
  return implied;
}

bool is_pointed_to(Folder& folder, const FolderTable& table) {
  return std::ranges::any_of(folder.tables, [&](const FolderTable& other) {
    return std::ranges::count(other.foreign_keys, &table, &ForeignKey::target) > 0;
  });
}

/// Many programs give every table an id, even one that only joins two others.
bool has_id_by_habit(const FolderTable& table, const Places& ends) {
  const ForeignKey *one = table.foreign_key(ends[0]), *other = table.foreign_key(ends[1]);
  if (one != nullptr && other != nullptr &&
      table.noun.joins(one->target->noun, other->target->noun))
    return true;
  return table.noun.names_links() ||
         (table.heading(ends[0]).is_plain_end() && table.heading(ends[1]).is_plain_end() &&
          table.heading(ends[0]).end() != table.heading(ends[1]).end());
}

void take_given_links(FolderTable& table, const std::vector<std::string>& columns) {
  for (const std::string& name : columns) {
    const size_t column = table.links.emplace_back(table.column_named(name));
    GNN_CHECK(
        table.foreign_key(column) != nullptr && column != table.label, table.text->file(),
        "the schema links the column {}, which {}", in_quotes(name),
        column == table.label ? "is the label" : "points to no table; add it to \"references\"");
  }
  GNN_CHECK(table.links.empty() || table.links[0] != table.links[1], table.text->file(),
            "the schema links the column {} with itself", in_quotes(columns[0]));
}

void guess_links(Folder& folder, FolderTable& table, bool is_asked) {
  Places ends;
  for (const ForeignKey& key : table.foreign_keys) ends.push_back(key.column);
  if (ends.size() < 2 && (!table.key || is_asked)) {
    std::ranges::copy(ids_of_no_table(table), std::back_inserter(ends));
  }
  GNN_CHECK(
      !is_asked || ends.size() == 2, table.text->file(),
      "needs two foreign keys to be a relation, and has {}; name the two under \"links\" in a "
      "schema",
      table.text->listed(ends));
  if (ends.size() != 2) return;
  std::ranges::sort(ends);
  if (table.label) {
    // A link's label is an amount. To predict anything else, the rows must be nodes.
    const bool is_end = std::ranges::count(ends, *table.label) > 0;
    GNN_CHECK(!is_asked || !is_end, table.text->file(), "the label {} is an end of its links",
              table.text->listed({*table.label}));
    if (!is_asked && (is_end || table.options.task == Task::Classification ||
                      !holds_numbers((*table.text)[*table.label]))) {
      return;
    }
  }
  if (!is_asked && table.key && (is_pointed_to(folder, table) || !has_id_by_habit(table, ends)))
    return;
  for (const size_t c : ends) {
    if (table.foreign_key(c) == nullptr)
      table.foreign_keys.push_back(follow(table, c, implied_table(folder, table, c)));
  }
  if (table.heading(ends[0]).end() == ColumnRole::Target &&
      table.heading(ends[1]).end() == ColumnRole::Source) {
    std::swap(ends[0], ends[1]);
  }
  table.links = ends;
}

/// A table that says more about the rows of another, one row each, has their ids.
void borrow_key(FolderTable& table) {
  if (table.key || table.given.key || !table.links.empty() || table.foreign_keys.size() != 1)
    return;
  const size_t column = table.foreign_keys[0].column;
  if (column != 0 || column == table.label || !is_unique((*table.text)[column])) return;
  table.key = column;
  for (const std::string_view cell : (*table.text)[column]) table.ids.number_of(cell);
}

}  // namespace

void find_join_tables(Folder& folder, const std::string& relation) {
  const FolderTable* asked = folder.find(relation);
  for (FolderTable* table : folder.with_text()) {
    if (table->given.links) {
      take_given_links(*table, *table->given.links);
    } else if (folder.guesses) {
      guess_links(folder, *table, table == asked);
    }
    GNN_CHECK(table->links.empty() || !is_pointed_to(folder, *table), table->text->file(),
              "its rows cannot be links, since a foreign key points to them; ignore that column");
    if (!folder.guesses) continue;
    borrow_key(*table);
    if (const Places left = ids_of_no_table(*table); !left.empty()) {
      folder.note(*table, fmt::format("columns that are named like keys, but after no table, give "
                                      "no edges unless a schema names theirs: {}",
                                      table->text->listed(left)));
    }
  }
}

}  // namespace gnn::detail
