#include "io/src/table.h"

#include <map>
#include <utility>

#include "gnn/src/base/check.h"
#include "gnn/src/base/text.h"
#include "io/src/file.h"

namespace gnn::detail {
namespace {

constexpr size_t kHeadRows = 64;
constexpr size_t kHeadFields = size_t{1} << 20;
constexpr size_t kMostTitleRows = 8;

size_t filled(const Row& row) {
  return std::ranges::count_if(row.fields, [](const auto& field) { return !field.empty(); });
}

// Spreadsheets pad rows with empty fields.
bool has_width(const Row& row, size_t width) {
  return row.fields.size() >= width && std::all_of(row.fields.begin() + width, row.fields.end(),
                                                   [](const auto& field) { return field.empty(); });
}

}  // namespace

std::string plain_name(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](uint8_t c) { return c < 0x80 && std::isalnum(c) == 0; });
  return letters;
}

Table::Table(InputPtr input, Options options)
    : rows_(Lines(std::move(input))), options_(std::move(options)) {
  size_t fields = 0;
  for (Row row; head_.size() < kHeadRows && fields < kHeadFields && read(row);) {
    fields += row.fields.size();
    head_.push_back(row);
  }
  GNN_CHECK(!head_.empty(), file(), "has no rows");
  measure();
  find_header();
}

bool Table::read(Row& row) {
  while (rows_.next(row)) {
    if (options_.tidy) options_.tidy(row);
    if (filled(row) > 0) return true;
  }
  return false;
}

bool Table::is_number(const std::string& text) const {
  return !is_missing(text) && parse_value(text, true).has_value();
}

// Of two widths that are equally common, the earlier holds, unless only a title can have it.
void Table::measure() {
  std::map<size_t, double> votes;
  for (const Row& row : head_) {
    const bool has_number =
        std::ranges::any_of(row.fields, [&](const auto& field) { return is_number(field); });
    const bool is_sure = has_number || options_.names_columns(row.fields);
    const double count = votes[row.fields.size()] += is_sure ? 1 : filled(row) > 1 ? 0.5 : 0.25;
    if (count > votes[width_]) width_ = row.fields.size();
  }
  // Below the first row, words are rare in a column of numbers; above it they are usual.
  std::vector<int> balance(width_);
  bool has_seen_number = false;
  for (const Row& row : head_) {
    if (!has_width(row, width_)) continue;
    for (size_t c = 0; c < width_; ++c) has_seen_number |= is_number(row.fields[c]);
    for (size_t c = 0; c < width_ && has_seen_number; ++c) {
      if (!is_missing(row.fields[c])) balance[c] += is_number(row.fields[c]) ? 3 : -2;
    }
  }
  for (const int numbers_over_words : balance) is_numeric_.push_back(numbers_over_words > 0);
}

bool Table::is_header(const Row& row) const {
  if (filled(row) < std::min<size_t>(width_, 2)) return false;
  if (options_.names_columns(row.fields)) return true;
  if (!has_width(row, width_)) return false;
  if (options_.first_column_decides && is_numeric_[0] && !is_number(row.fields[0])) return true;
  bool has_word_above_numbers = false;
  for (size_t c = 0; c < width_; ++c) {
    if (is_numeric_[c] && is_number(row.fields[c])) return false;
    has_word_above_numbers |= is_numeric_[c] && !is_missing(row.fields[c]);
  }
  return has_word_above_numbers;
}

bool Table::is_title(const Row& row) const {
  if (has_width(row, width_)) return width_ > 1 && filled(row) == 1 && !is_number(row.fields[0]);
  return !is_number(row.fields[0]);
}

bool Table::is_data(const Row& row) const {
  if (is_title(row) || is_header(row)) return false;
  return !is_numeric_[0] || is_number(row.fields[0]);
}

void Table::find_header() {
  std::optional<size_t> header;
  const size_t searched = std::min(head_.size(), kMostTitleRows);
  for (size_t i = 0; options_.has_header != false && i < searched && !is_data(head_[i]); ++i) {
    if (is_header(head_[i])) header = i;
    if (header == i && options_.names_columns(head_[i].fields)) break;
  }
  size_t titles = 0;
  while (titles + 1 < searched && is_title(head_[titles])) ++titles;
  if (options_.has_header == true && !header) header = titles;
  // Above rows of words, with no header between, a title cannot be told from a bad row.
  if (!is_numeric_[0]) titles = 0;
  for (size_t i = 0; i < header.value_or(titles); ++i) {
    title_line_ = head_.front().line;
    head_.pop_front();
  }
  if (!header) {
    const Row& comment = rows_.commented_row();
    if (options_.has_header != false && comment.fields.size() == width_ &&
        options_.names_columns(comment.fields)) {
      header_ = comment.fields;
    }
    return;
  }
  const Row names = std::move(head_.front());
  head_.pop_front();
  if (!has_width(names, width_)) {
    rows_.refuse(names.line, fmt::format("the header has {} fields, and the rows have {}",
                                         names.fields.size(), width_));
  }
  header_.assign(names.fields.begin(), names.fields.begin() + width_);
}

std::string Table::name_of(size_t column) const {
  return header_.empty() || header_[column].empty() ? std::to_string(column) : header_[column];
}

std::optional<size_t> Table::find_column(std::string_view name) const {
  auto found = std::ranges::find(header_, name);
  if (found == header_.end()) found = std::ranges::find(header_, lower_case(name), lower_case);
  if (found != header_.end()) return found - header_.begin();
  const int64_t number = parse_integer(name).value_or(-1);
  return number >= 0 && std::cmp_less(number, width_) ? std::optional<size_t>(number)
                                                      : std::nullopt;
}

bool Table::next(Row& row) {
  if (head_.empty()) {
    if (!read(row)) return false;
  } else {
    row = std::move(head_.front());
    head_.pop_front();
  }
  if (!has_width(row, width_)) {
    rows_.refuse(row.line,
                 fmt::format("it has {} field{}, and the other rows have {}; it starts with {}",
                             row.fields.size(), row.fields.size() == 1 ? "" : "s", width_,
                             excerpt(row.fields[0])));
  }
  return true;
}

}  // namespace gnn::detail
