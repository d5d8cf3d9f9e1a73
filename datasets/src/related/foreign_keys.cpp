// Which columns point to other tables. A name proposes a key, and the values confirm it.

#include "datasets/src/related/folder.h"
#include "datasets/src/tables/name_list.h"
#include "gnn/internal/base/check.h"

namespace gnn::detail {
namespace {

/// Each takes eight bytes a row, and is looked for among the others.
constexpr size_t kMaxForeignKeys = 1000;

std::string_view cell_at(const Cells& cells, int64_t row) {
  auto cell = cells.begin();
  for (; row > 0; --row) ++cell;
  return *cell;
}

/// "2 of 347, such as '999' on line 12".
std::string dangling_cells(const FolderTable& table, const ForeignKey& key) {
  const int64_t first = std::ranges::find(key.rows, ForeignKey::kDangling) - key.rows.begin();
  return fmt::format("{} of {}, such as {} on line {}",
                     std::ranges::count(key.rows, ForeignKey::kDangling), key.rows.size(),
                     in_quotes(cell_at((*table.text)[key.column], first)),
                     table.text->line_of(first));
}

/// Half of the cells are ids of the target, or all but one value, such as 0 for "none".
bool is_confirmed(const FolderTable& table, const ForeignKey& key) {
  int64_t found = 0, dangling = 0, row = 0;
  std::string_view stray;
  bool has_one_stray = true;
  for (const std::string_view cell : (*table.text)[key.column]) {
    found += key.rows[row] >= 0 ? 1 : 0;
    if (key.rows[row++] != ForeignKey::kDangling) continue;
    if (dangling++ == 0) stray = cell;
    has_one_stray = has_one_stray && cell == stray;
  }
  return key.rows.empty() || (found > 0 && (found >= dangling || has_one_stray));
}

void add_key(Folder& folder, FolderTable& table, ForeignKey key) {
  GNN_CHECK(table.foreign_keys.size() < kMaxForeignKeys, table.text->file(),
            "has more than the limit of {} foreign keys", kMaxForeignKeys);
  if (key.column != table.label && std::ranges::count(key.rows, ForeignKey::kDangling) > 0) {
    folder.note(table, fmt::format("cells of the column {} that point to no row of {} give no "
                                   "edge: {}",
                                   table.text->listed({key.column}), in_quotes(key.target->name),
                                   dangling_cells(table, key)));
  }
  table.foreign_keys.push_back(std::move(key));
}

void add_given_keys(Folder& folder, FolderTable& table) {
  for (const auto& [name, target_name] : table.given.references) {
    if (target_name.empty()) continue;
    FolderTable* target = folder.find(target_name);
    GNN_CHECK(target != nullptr, table.text->file(),
              "the schema points the column {} to {}, and there is no such table", in_quotes(name),
              in_quotes(target_name));
    // Files to predict on may lack the label.
    if (!folder.guesses && table.options.skip_labels && !table.text->find(name) &&
        (target->is_left_out || target == &table) && !table.label) {
      continue;
    }
    const size_t column = table.column_named(name);
    if (table.is_ignored[column] || table.foreign_key(column) != nullptr) continue;
    GNN_CHECK(target->key || target->given.is_implied || target->is_left_out, table.text->file(),
              "the schema points the column {} to {}, which has no key; name that too",
              in_quotes(name), in_quotes(target->name));
    add_key(folder, table, follow(table, column, *target));
  }
}

/// For a column that names no table, but a part: "parent_id", "friend_id" or "source".
std::vector<FolderTable*> tables_with_part(Folder& folder, FolderTable& table, size_t column) {
  const ColumnName name = table.heading(column);
  if (table.key && thing_of_id(name) == "parent") return {&table};
  std::vector<FolderTable*> found = folder.with_text();
  std::erase_if(found, [](const FolderTable* other) { return !other->key; });
  const std::string part = thing_of_id(name).empty() ? name.plain() : thing_of_id(name);
  if (ColumnName(part).is({"source", "target", "src", "dst", "from", "to"})) {
    std::erase(found, &table);
    size_t ends = 0;
    for (size_t c = 0; c < table.text->width() && ends < 2; ++c) {
      ends += table.heading(c).is_plain_end() ? 1 : 0;
    }
    if (found.size() != 1 || ends < 2) found.clear();
  } else {
    std::erase_if(found,
                  [&](const FolderTable* other) { return !names_part_of(name, other->noun); });
  }
  return found;
}

void guess_key(Folder& folder, FolderTable& table, size_t column) {
  const TextTable& text = *table.text;
  std::vector<FolderTable*> targets = tables_named_by(folder, table, column);
  // Beside "id", a "user_id" of the users that never repeats is a second id.
  if (table.noun.is(thing_of_id(table.heading(column))) && is_unique(text[column]))
    std::erase(targets, &table);
  if (targets.empty()) targets = tables_with_part(folder, table, column);
  std::vector<std::string> confirmed;
  std::optional<ForeignKey> best;
  for (FolderTable* target : targets) {
    ForeignKey key = follow(table, column, *target);
    const bool holds = is_confirmed(table, key);
    if (holds) confirmed.push_back(target->name);
    if (holds || !best) best = std::move(key);
  }
  if (!best) return;
  GNN_CHECK(confirmed.size() < 2, text.file(),
            "cannot tell to which of the tables {} the column {} points; name it in a schema",
            name_list(confirmed), text.listed({column}));
  if (!confirmed.empty()) return add_key(folder, table, std::move(*best));
  if (!table.heading(column).is_code()) return;
  table.is_no_reference[column] = true;
  if (std::ranges::count(best->rows, ForeignKey::kDangling) == 0) return;
  folder.note(table, fmt::format("the column {} is not taken as a key, since too many cells point "
                                 "to no row of {}: {}; if it is one, say so in a schema",
                                 text.listed({column}), in_quotes(best->target->name),
                                 dangling_cells(table, *best)));
}

}  // namespace

ForeignKey follow(const FolderTable& table, size_t column, FolderTable& target) {
  ForeignKey key{column, &target};
  if (target.is_left_out) return key;
  const TextTable& text = *table.text;
  const ListedGaps gaps(text, column, table.options);
  key.rows.reserve(text.rows());
  for (const std::string_view cell : text[column]) {
    int64_t row = gaps.has(cell) ? ForeignKey::kEmpty : target.ids.find(cell);
    if (row < 0 && !gaps.has(cell) && !is_missing(cell)) {
      if (target.given.is_implied && cell.size() > kMaxNameBytes) {
        text.refuse(
            std::ssize(key.rows), column,
            fmt::format("{} is past the limit of {} bytes", in_quotes(cell), kMaxNameBytes));
      }
      row = target.given.is_implied ? target.ids.number_of(cell) : ForeignKey::kDangling;
    }
    key.rows.push_back(row);
  }
  return key;
}

std::vector<FolderTable*> tables_named_by(Folder& folder, const FolderTable& table, size_t column) {
  const ColumnName name = table.heading(column);
  const bool is_numeric = holds_numbers((*table.text)[column]);
  std::vector<FolderTable*> best;
  size_t best_score = 1;
  for (FolderTable& target : folder.tables) {
    if (target.is_left_out || !(target.key || target.given.is_implied)) continue;
    // In its own table, "genre" is the name of a genre, and no key.
    if (&target == &table && target.noun.is(folded(name.plain()))) continue;
    const size_t score = pointing_score(name, is_numeric, target.noun, target.key_name);
    if (score > best_score) best.clear();
    if (score >= best_score) best.push_back(&target);
    best_score = std::max(best_score, score);
  }
  return best;
}

void find_foreign_keys(Folder& folder) {
  for (FolderTable* table : folder.with_text()) add_given_keys(folder, *table);
  for (FolderTable* table : folder.with_text()) {
    for (size_t c = 0; folder.guesses && c < table->text->width(); ++c) {
      if (table->is_open(c)) guess_key(folder, *table, c);
    }
    std::ranges::sort(table->foreign_keys, {}, &ForeignKey::column);
  }
}

}  // namespace gnn::detail
