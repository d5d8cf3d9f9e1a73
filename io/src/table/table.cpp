#include "io/internal/table/table.h"

#include <map>
#include <utility>

#include "gnn/internal/base/check.h"

namespace gnn::detail {
namespace {

constexpr size_t kHeadRows = 64, kHeadLines = 4096;
constexpr size_t kHeadFields = size_t{1} << 20;
constexpr size_t kMaxTitleRows = 8;

size_t filled(const Row& row) {
  return std::ranges::count_if(row.fields, [](const auto& field) { return !field.empty(); });
}

// Spreadsheets pad rows with empty fields.
bool has_width(const Row& row, size_t width) {
  return row.fields.size() >= width && std::all_of(row.fields.begin() + width, row.fields.end(),
                                                   [](const auto& field) { return field.empty(); });
}

}  // namespace

Table::Table(Lines lines, Options options)
    : rows_(std::move(lines), /*gives_marked_rows=*/true), options_(std::move(options)) {
  size_t fields = 0, sure_rows = 0;
  for (Row row;
       sure_rows < kHeadRows && head_.size() < kHeadLines && fields < kHeadFields && read(row);) {
    fields += row.fields.size();
    sure_rows += row.is_marked ? 0 : 1;
    head_.push_back(row);
  }
  sort_out_comments();
  GNN_CHECK(!head_.empty(), file(), "has no rows");
  measure();
  find_header();
}

// Among numbers, "#5,7" is a row that someone has struck out.
bool Table::is_comment(const Row& row) {
  if (!row.is_marked) return false;
  const bool is_struck_out =
      starts_with_number_ &&
      (!has_words_above_ || parse_number(trimmed(row.fields[0], "#%/")).has_value());
  if (!is_struck_out && has_width(row, width_)) return false;
  if (!starts_with_number_ && doubtful_comment_ == 0 && row.fields.size() > 1)
    doubtful_comment_ = row.line;
  return true;
}

void Table::sort_out_comments() {
  std::deque<Row> all = std::exchange(head_, {});
  const auto first_sure = std::ranges::find(all, false, &Row::is_marked);
  if (first_sure == all.end()) {
    std::erase_if(all, [](const Row& row) { return row.fields.size() < 2; });
    head_ = std::move(all);
    return;
  }
  std::copy_if(first_sure, all.end(), std::back_inserter(head_),
               [](const Row& row) { return !row.is_marked; });
  measure();
  starts_with_number_ = is_numeric_[0];
  has_words_above_ = !is_number(first_sure->fields[0]);
  // Above the first row, a few words between spaces are more likely a remark.
  const bool may_start_marked =
      !starts_with_number_ && !options_.names_columns(first_sure->fields) &&
      (rows_.separator() != ' ' || std::any_of(first_sure, all.end(), [&](const Row& row) {
         return row.is_marked && has_width(row, width_);
       }));
  head_.clear();
  for (auto row = all.begin(); row != all.end(); ++row) {
    const bool is_above = row < first_sure;
    if ((is_above && options_.names_columns(row->fields)) || is_comment(*row)) continue;
    if (!is_above || may_start_marked) {
      head_.push_back(std::move(*row));
    } else if (!starts_with_number_ && doubtful_comment_ == 0) {
      doubtful_comment_ = row->line;
    }
  }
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
  width_ = 0;
  is_numeric_.clear();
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
      if (!is_missing_value(row.fields[c])) balance[c] += is_number(row.fields[c]) ? 3 : -2;
    }
  }
  for (const int numbers_over_words : balance) is_numeric_.push_back(numbers_over_words > 0);
}

bool Table::is_header(const Row& row) const {
  // pandas and R give no name to the column of the index.
  const bool starts_unnamed =
      width_ == 2 && has_width(row, 2) && row.fields[0].empty() && !is_number(row.fields[1]);
  if (filled(row) + (starts_unnamed ? 1 : 0) < std::min<size_t>(width_, 2)) return false;
  if (options_.names_columns(row.fields)) return true;
  if (!has_width(row, width_)) return false;
  if (options_.first_column_decides && is_numeric_[0] && !is_number(row.fields[0])) return true;
  bool has_word_above_numbers = false;
  for (size_t c = 0; c < width_; ++c) {
    if (is_numeric_[c] && is_number(row.fields[c])) return false;
    has_word_above_numbers |= is_numeric_[c] && !is_missing_value(row.fields[c]);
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
  const size_t searched = std::min(head_.size(), kMaxTitleRows);
  for (size_t i = 0; options_.has_header != false && i < searched && !is_data(head_[i]); ++i) {
    if (is_header(head_[i])) header = i;
    // One word above a column of numbers may yet be a title.
    const bool may_be_title = width_ == 2 && is_numeric_[1] && filled(head_[i]) == 1;
    if (header == i && !may_be_title && options_.names_columns(head_[i].fields)) break;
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

int64_t Table::doubtful_comment() const {
  return doubtful_comment_ > 0 ? doubtful_comment_ : rows_.doubtful_comment();
}

bool Table::next(Row& row) {
  if (head_.empty()) {
    do {
      if (!read(row)) return false;
    } while (is_comment(row));
  } else {
    row = std::move(head_.front());
    head_.pop_front();
  }
  if (!has_width(row, width_)) {
    rows_.refuse(row.line,
                 fmt::format("it has {} field{}, and the other rows have {}; it starts with {}",
                             row.fields.size(), row.fields.size() == 1 ? "" : "s", width_,
                             in_quotes(row.fields[0])));
  }
  return true;
}

}  // namespace gnn::detail
