// Which column holds a table's own ids.

#include "datasets/src/related/folder.h"
#include "datasets/src/tables/table_columns.h"

namespace gnn::detail {
namespace {

void set_key(Folder& folder, FolderTable& table, size_t column) {
  constexpr int64_t kRowsWorthALookupTable = 1 << 18;
  const TextTable& text = *table.text;
  table.key = column;
  table.key_name = table.heading(column);
  table.ids = NamesInFile(/*are_ids=*/text.rows() > kRowsWorthALookupTable);
  const std::vector<int64_t> first_rows =
      read_ids(text, column, table.ids, table.options, folder.notes);
  for (int64_t row = 0; row < text.rows(); ++row) {
    if (first_rows[row] == row) continue;
    text.refuse(
        row, column,
        fmt::format("the key {} stands on line {} too; remove one of the rows, or name "
                    "another key in a schema",
                    in_quotes(table.ids.names()[first_rows[row]]), text.line_of(first_rows[row])));
  }
}

/// How many of some cells of the other tables' columns of this name stand in `column`.
int64_t count_pointing_to(Folder& folder, const FolderTable& table, size_t column,
                          const std::string& name) {
  NamesInFile ids;
  for (const std::string_view cell : (*table.text)[column]) ids.number_of(cell);
  int64_t found = 0;
  for (const auto& [other, place] : folder.columns_named(name)) {
    if (other == &table) continue;
    found += std::ranges::count_if((*other->text)[place].sample(),
                                   [&](std::string_view cell) { return ids.find(cell) >= 0; });
  }
  return found;
}

/// "id", or "AlbumId" in "Album". It is the key even if it repeats, which is then an error.
std::optional<size_t> key_named_after_table(Folder& folder, const FolderTable& table) {
  const TextTable& text = *table.text;
  std::optional<size_t> bare, named;
  for (size_t c = 0; c < text.width(); ++c) {
    if (table.is_ignored[c]) continue;
    const ColumnName name = table.heading(c);
    const std::string& plain = name.plain();
    const bool is_named =
        table.noun.is(thing_of_id(name)) ||
        (plain.ends_with("id") && table.noun.is(folded(plain.substr(0, plain.size() - 2))));
    // "user1_id" is one of several.
    if (!named && is_named && (c == 0 || !std::isdigit(static_cast<uint8_t>(plain.back()))))
      named = c;
    if (!bare && name.is({"id"})) bare = c;
  }
  if (!bare || !named) return bare ? bare : named;
  if (!is_unique(text[*named])) return bare;
  if (!is_unique(text[*bare])) return named;
  const auto count = [&](size_t c) {
    return count_pointing_to(folder, table, c, text.name(*named));
  };
  return count(*bare) > count(*named) ? bare : named;
}

/// "sku" in "products": the first column, if it is named like ids and points to no other table.
std::optional<size_t> key_in_first_place(Folder& folder, const FolderTable& table) {
  const TextTable& text = *table.text;
  const size_t first = text.width() > 1 && table.heading(0).is_row_number() ? 1 : 0;
  const ColumnName name = table.heading(first);
  if (table.is_ignored[first] || name.end() || !tables_named_by(folder, table, first).empty())
    return std::nullopt;
  // In a few ratings, no user may come twice.
  if (table.noun.names_links() && !thing_of_id(name).empty()) return std::nullopt;
  const bool is_shared = !is_generic_key(name) && folder.columns_named(text.name(first)).size() > 1;
  const bool is_named = name.is_code() || is_generic_key(name) ||
                        pointing_score(name, false, table.noun, ColumnName("name")) > 0;
  const auto sample = text[first].sample();
  if (!is_named && (!is_shared || holds_numbers(text[first]) || are_dates(sample)))
    return std::nullopt;
  if (is_unique(text[first])) return first;
  // One repeated row must not silently cost a table all its edges.
  size_t codes = 0;
  for (size_t c = 0; c < text.width(); ++c) codes += table.heading(c).is_code() ? 1 : 0;
  const bool is_meant = table.noun.has(thing_of_id(name)) || (name.is_code() && codes == 1);
  const bool is_claimed = std::ranges::any_of(folder.columns_named(text.name(first)), [&](auto at) {
    return is_unique((*at.first->text)[at.second]);
  });
  const bool hardly_repeats = 10 * count_distinct(sample) >= 9 * sample.size();
  return is_shared && is_meant && !is_claimed && hardly_repeats ? std::optional(first)
                                                                : std::nullopt;
}

}  // namespace

void find_primary_keys(Folder& folder) {
  std::vector<FolderTable*> open;
  for (FolderTable* table : folder.with_text()) {
    const std::optional<std::string>& given = table->given.key;
    if (given && !given->empty()) set_key(folder, *table, table->column_named(*given));
    if (given || !folder.guesses) continue;
    if (const auto key = key_named_after_table(folder, *table)) {
      set_key(folder, *table, *key);
    } else {
      open.push_back(table);
    }
  }
  // Of two tables that start with "sku", the first in this order owns it.
  std::ranges::sort(open, {}, [](const FolderTable* table) {
    const ColumnName first = table->heading(0);
    const bool is_named = table->noun.has(thing_of_id(first)) || table->noun.has(first.thing());
    return std::tuple(!is_named, -table->text->rows(), table->name);
  });
  for (FolderTable* table : open) {
    if (const auto key = key_in_first_place(folder, *table)) set_key(folder, *table, *key);
  }
}

}  // namespace gnn::detail
