#include "datasets/src/tables/text_table.h"

#include <cstring>
#include <utility>

#include "datasets/internal/columns.h"
#include "datasets/src/tables/name_list.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/indexing/groups.h"

namespace gnn::detail {
namespace {

/// Whether the cells are numbers with this decimal mark, and not with the other.
bool shows_decimal_mark(const Cells& cells, bool comma) {
  bool shows = false;
  for (const std::string_view cell : cells.sample()) {
    if (cell.find(comma ? ',' : '.') == cell.npos || is_missing_value(cell)) continue;
    if (!parse_shown_number(cell, comma)) return false;
    // "1,0" may be a list of two flags.
    shows = shows || (!parse_shown_number(cell, !comma) &&
                      (!comma || cell.size() > 3 || cell.find_first_not_of("01,") != cell.npos));
  }
  return shows;
}

}  // namespace

bool Cells::has_below_first(std::string_view cell) const {
  const std::string whole = '\0' + std::string(cell) + '\0';
  return memmem(bytes_.data(), bytes_.size(), whole.data(), whole.size()) != nullptr;
}

std::vector<std::string_view> Cells::sample() const {
  constexpr size_t kPlaces = 32, kRun = 32;
  std::vector<std::string_view> cells;
  size_t at = 0;
  for (size_t place = 0; place < kPlaces; ++place) {
    if (const size_t start = bytes_.size() * place / kPlaces; start > at) {
      at = bytes_.find('\0', start - 1);
    }
    for (size_t i = 0; i < kRun && (at = bytes_.find_first_not_of('\0', at)) != bytes_.npos; ++i) {
      at += cells.emplace_back(&bytes_[at]).size();
    }
  }
  return cells;
}

TextTable::TextTable(std::string file, const std::vector<std::string>& names)
    : file_(std::move(file)), columns_(names.size()) {
  set_header(names);
}

TextTable::TextTable(Table table)
    : separator(table.rows().separator()),
      leading_comments(table.rows().leading_comments()),
      file_(table.file()),
      columns_(table.width()) {
  set_header(table.header());
  int64_t second_header = 0;
  for (Row row; table.next(row);) {
    // Files that were joined end to end each bring their header.
    if (has_header() && row.fields == table.header()) {
      second_header = row.line;
    } else {
      add_row(row);
    }
  }
  const auto any_shows = [&](bool comma) {
    return std::ranges::any_of(
        columns_, [&](const Cells& cells) { return shows_decimal_mark(cells, comma); });
  };
  if (const bool comma = any_shows(true); comma != any_shows(false)) decimal_comma = comma;
  const auto note = [&](int64_t line, std::string_view before, std::string_view after) {
    if (line > 0) notes.push_back(fmt::format("{}: {} {} {}", file_, before, line, after));
  };
  note(table.title_line(), "the text up to line", "is passed over as a title");
  note(second_header, "line", "repeats the header, and is passed over");
  note(table.doubtful_comment(), "line",
       "is passed over as a comment; if it is a row, put its first field in quotes");
  note(table.rows().doubtful_quote(), "a quote on line",
       "makes one field of several lines that look like rows");
}

void TextTable::set_header(std::vector<std::string> header) {
  header_ = std::move(header);
  names_.clear();
  for (size_t c = 0; c < width(); ++c) {
    if (has_header()) header_[c] = normal_form(header_[c]);
    names_.push_back(heading(c).empty() ? std::to_string(c) : header_[c]);
  }
  // Beside a heading that is a number, a column's own number would be taken for that.
  if (std::ranges::any_of(header_,
                          [](const auto& name) { return parse_integer(name).has_value(); })) {
    for (size_t c = 0; c < width(); ++c) {
      if (header_[c].empty()) names_[c] = fmt::format("Unnamed: {}", c);
    }
  }
  names_ = made_unique(std::move(names_));
  by_name_.clear();
  by_folded_name_.clear();
  for (size_t c = 0; c < width(); ++c) {
    by_name_.emplace(names_[c], c);
    by_folded_name_.emplace(folded(names_[c]), c);
  }
}

void TextTable::add_row(const Row& row) {
  GNN_CHECK(rows_ < kMaxIndex / 2, file_, "is past the limit of {} rows", rows_);
  if (jumps_.empty() || row.line - jumps_.back().second != rows_ - jumps_.back().first) {
    jumps_.emplace_back(rows_, row.line);
  }
  for (size_t c = 0; c < width(); ++c) columns_[c].add(row.fields[c]);
  ++rows_;
}

void TextTable::take_first_row_as_header() {
  std::vector<std::string> header;
  for (Cells& cells : columns_) {
    header.emplace_back(cells.front());
    cells.pop_front();
  }
  set_header(std::move(header));
  for (auto& jump : jumps_) --jump.first;
  --rows_;
}

std::string_view TextTable::heading(size_t column) const {
  return has_header() ? std::string_view(header_[column]) : std::string_view();
}

std::string TextTable::listed(const std::vector<size_t>& columns) const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const size_t column : columns) names.push_back(names_[column]);
  return columns.empty() ? "none" : name_list(std::move(names));
}

std::optional<size_t> TextTable::find(std::string_view name) const {
  if (const auto found = by_name_.find(normal_form(name)); found != by_name_.end())
    return found->second;
  if (const auto found = by_folded_name_.find(folded(name)); found != by_folded_name_.end())
    return found->second;
  const int64_t number = parse_integer(name).value_or(-1);
  if (number < 0 || std::cmp_greater_equal(number, width())) return std::nullopt;
  return number;
}

int64_t TextTable::line_of(int64_t row) const {
  const auto jump = std::ranges::upper_bound(jumps_, std::pair(row, INT64_MAX)) - 1;
  return jump->second + row - jump->first;
}

void TextTable::refuse(int64_t row, size_t column, std::string_view cause) const {
  fail(file_, "line {}, column {}: {}", line_of(row), in_quotes(names_[column]), cause);
}

}  // namespace gnn::detail
