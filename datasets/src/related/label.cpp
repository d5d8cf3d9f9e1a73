// The column to predict, and all by which its values could reach a model.

#include <utility>

#include "datasets/src/related/folder.h"
#include "datasets/src/tables/name_list.h"
#include "gnn/internal/base/check.h"

namespace gnn::detail {
namespace {

FolderTable* target_of_label(Folder& folder, FolderTable& table, size_t label) {
  if (const ForeignKey* key = table.foreign_key(label)) return key->target;
  if (!folder.guesses) return nullptr;
  // Implied tables have come since the keys were found.
  for (FolderTable* target : tables_named_by(folder, table, label)) {
    if (target->given.is_implied) return table.foreign_keys.emplace_back(label, target).target;
  }
  return nullptr;
}

void leave_out_target(Folder& folder, const FolderTable& table, size_t label, FolderTable& target) {
  if (&target == &table || std::exchange(target.is_left_out, true)) return;
  folder.note(table, fmt::format("the label {} points to the table {}, which is left out with "
                                 "all keys to it, since they could give the label away",
                                 table.text->listed({label}), in_quotes(target.name)));
}

/// "genre" for the label "GenreId", and for "Genre" or "GenreName" beside such a column.
std::string thing_of_label(const FolderTable& table, size_t label) {
  const ColumnName name = table.heading(label);
  for (size_t c = 0; c < table.text->width(); ++c) {
    std::string thing = thing_of_id(table.heading(c));
    const bool is_named = c == label || name.is({thing, thing + "name"});
    if (is_named && !thing.empty() && !table.noun.is(thing)) return thing;
  }
  return {};
}

/// An export often has "GenreName" beside "GenreId". `label` may also be a key to predict.
void ignore_copies_of_label(Folder& folder, FolderTable& table, size_t label) {
  const std::string thing = thing_of_label(table, label);
  if (thing.empty() || !table.links.empty() || !folder.guesses) return;
  Places copies;
  for (size_t c = 0; c < table.text->width(); ++c) {
    if (c == label || c == table.key || table.is_ignored[c]) continue;
    const ColumnName name = table.heading(c);
    if (const ForeignKey* key = table.foreign_key(c)) {
      if (table.label != label || thing_of_id(name) != thing) continue;
      table.is_ignored[copies.emplace_back(c)] = true;
      leave_out_target(folder, table, label, *key->target);
      continue;
    }
    std::string start;
    for (const std::string& word : name.words()) {
      start += word;
      if (folded(start) == thing) table.is_ignored[copies.emplace_back(c)] = true;
    }
  }
  if (copies.empty()) return;
  folder.note(table,
              "columns that are named after the label would give it away, and are not "
              "features: " +
                  table.text->listed(copies));
}

}  // namespace

void find_label(Folder& folder, const std::string& name) {
  auto found = folder.columns_named(name);
  const std::vector<FolderTable*> tables = folder.with_text();
  if (found.empty() && !folder.guesses && !tables.empty() && tables[0]->options.skip_labels) return;
  if (const size_t dot = name.find('.'); found.empty() && dot != name.npos) {
    const FolderTable* table = folder.find(name.substr(0, dot));
    if (table != nullptr && table->text) table->column_named(name.substr(dot + 1));
  }
  GNN_CHECK(!found.empty(), folder.path, "no table has the label's column {}; write TABLE.COLUMN",
            in_quotes(name));
  std::erase_if(found, [](const auto& at) { return at.first->key == at.second; });
  GNN_CHECK(!found.empty(), folder.path, "the label {} is its table's own key", in_quotes(name));
  std::vector<std::string> choices;
  choices.reserve(found.size());
  for (const auto& [table, column] : found) {
    choices.push_back(table->name + '.' + table->text->name(column));
  }
  GNN_CHECK(found.size() == 1, folder.path, "cannot tell which of {} is the label",
            name_list(choices));
  const auto [table, column] = found[0];
  GNN_CHECK(!table->is_ignored[column] && table->time != column, folder.path,
            "the label {} is also ignored, or the time", in_quotes(name));
  table->label = column;
}

void cut_off_relation(Folder& folder, const std::string& relation) {
  if (relation.find('.') == relation.npos) return;
  for (const auto& [table, column] : folder.columns_named(relation)) {
    if (table->foreign_key(column) != nullptr) ignore_copies_of_label(folder, *table, column);
  }
}

void cut_off_label(Folder& folder) {
  for (FolderTable* table : folder.with_text()) {
    if (!table->label) continue;
    const size_t label = *table->label;
    ignore_copies_of_label(folder, *table, label);
    FolderTable* target = target_of_label(folder, *table, label);
    if (target == nullptr) continue;
    if (!table->options.task) table->options.task = Task::Classification;
    leave_out_target(folder, *table, label, *target);
  }
  for (FolderTable* table : folder.with_text()) {
    const auto is_cut = [&](size_t c) { return table->foreign_key(c)->target->is_left_out; };
    table->is_left_out = std::ranges::any_of(table->links, is_cut);
    GNN_CHECK(!table->is_left_out || !table->label, table->text->file(),
              "holds the label, and links a table that is left out");
  }
}

}  // namespace gnn::detail
