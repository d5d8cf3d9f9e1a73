#include "datasets/src/tables/table_columns.h"

#include <fmt/core.h>

#include <utility>

#include "datasets/src/tables/read_column.h"

namespace gnn::detail {
namespace {

/// "NA", "Nan" and "null" may be names.
bool is_word_for_no_id(std::string_view id) {
  return id == "NULL" || id == "\\N" || id == "<NA>" || id == "N/A" || id == "NaN";
}

/// A spreadsheet saves a number of twelve digits or more as "4.12346E+15".
bool has_lost_digits(std::string_view id) {
  const size_t mark = id.find("E+");
  if (mark == id.npos || !parse_number(id, true)) return false;
  const int64_t exponent = parse_integer(id.substr(mark + 2)).value_or(0);
  return exponent >= 11 && std::cmp_less_equal(mark, exponent + 1);
}

}  // namespace

std::vector<int64_t> read_ids(const TextTable& table, size_t column, NamesInFile& ids,
                              const ReadOptions& options, std::vector<std::string>& notes) {
  const auto is_whole = [](std::string_view id) {
    return id.find_first_not_of("0123456789") == id.npos || parse_integer(id, true);
  };
  const auto sample = table[column].sample();
  bool are_numbers = 2 * std::ranges::count_if(sample, is_whole) > std::ssize(sample);
  std::vector<int64_t> numbers;
  numbers.reserve(table.rows());
  for (const std::string_view id : table[column]) {
    const int64_t row = std::ssize(numbers), known = ids.size();
    if (id.empty()) table.refuse(row, column, "an id is empty");
    if (id.size() > kMaxNameBytes) {
      table.refuse(row, column,
                   fmt::format("{} is past the limit of {} bytes", in_quotes(id), kMaxNameBytes));
    }
    if (numbers.emplace_back(ids.number_of(id)) < known) continue;
    if (is_spreadsheet_error(id)) table.refuse(row, column, "an id is " + in_quotes(id));
    if (has_lost_digits(id)) {
      table.refuse(
          row, column,
          in_quotes(id) + " is an id that a spreadsheet has rounded; export the column as text");
    }
    if (!are_numbers && is_word_for_no_id(id) &&
        !ListedGaps(table, column, options).lists_no_word()) {
      table.refuse(
          row, column,
          fmt::format("an id is {}; remove the row, or add --missing COLUMN= with this column's "
                      "name if that names a node",
                      in_quotes(id)));
    }
    if (!are_numbers || is_whole(id)) continue;
    if (is_missing(id)) table.refuse(row, column, "an id is " + in_quotes(id));
    are_numbers = false;
    notes.push_back(
        fmt::format("{}: line {} has the id {} among numbers, so all ids are compared as text",
                    table.file(), table.line_of(row), in_quotes(id)));
  }
  return numbers;
}

std::vector<ReadColumn> read_columns(TextTable& table, const Roles& roles,
                                     const ReadOptions& options, std::vector<std::string>& notes) {
  std::vector<ReadColumn> columns(table.width());
  Places left_out;
  for (size_t c = 0; c < table.width(); ++c) {
    Column& column = columns[c].column;
    column.name = table.name(c);
    column.role = roles.of(c).value_or(ColumnRole::Ignored);
    const ColumnType* remembered = roles.remembered(c);
    if (remembered != nullptr && remembered->role != column.role) remembered = nullptr;
    if (column.has_cells()) {
      columns[c] = read_column(table, {c, column.role, remembered, roles.is_named(c)}, options);
      table.release(c);
      if (column.role == ColumnRole::Ignored) left_out.push_back(c);
    } else if (column.role == ColumnRole::Split) {
      column.kind = ColumnKind::Category;
    } else if (column.role == ColumnRole::Ignored || column.role == ColumnRole::Label) {
      column.kind = ColumnKind::Unread;
    } else if (column.role != ColumnRole::Weight) {
      column.kind = ColumnKind::Id;
    }
  }
  if (!left_out.empty()) {
    notes.push_back(
        fmt::format("{}: columns of ids, of free text or of nothing are not features: {}",
                    table.file(), table.listed(left_out)));
  }
  return columns;
}

}  // namespace gnn::detail
