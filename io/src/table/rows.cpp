#include "io/internal/table/rows.h"

#include <algorithm>
#include <cmath>

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"
#include "io/src/table/separator.h"

namespace gnn::detail {
namespace {

constexpr size_t kLinesLookedAt = 64, kMarkedLinesLookedAt = 4096;
/// What a line that waits in memory takes besides its text.
constexpr size_t kBytesOfALine = sizeof(std::pair<int64_t, std::string>);

enum class LineKind { Blank, Row, Comment, Marked };

LineKind kind_of_line(std::string_view line) {
  if (!line.empty() && line[0] > '/') return LineKind::Row;
  line = trimmed(line);
  if (line.empty()) return LineKind::Blank;
  const bool has_mark = line.starts_with('#') || line.starts_with('%') || line.starts_with("//");
  if (!has_mark || is_spreadsheet_error(line.substr(0, line.find_first_of(" \t,;|"))))
    return LineKind::Row;
  const size_t text = line.find_first_not_of("#%/");
  const bool is_remark = text == line.npos || line[text] == ' ' || line[text] == '\t';
  return is_remark ? LineKind::Comment : LineKind::Marked;
}

bool leaves_a_quote_open(std::string_view line) {
  if (std::ranges::count(line, '"') % 2 == 0) return false;
  const size_t last = line.rfind('"');
  return last == 0 || line[last - 1] == ',' || line[last - 1] == ';';
}

}  // namespace

Rows::Rows(Lines lines, bool gives_marked_rows)
    : lines_(std::move(lines)), gives_marked_rows_(gives_marked_rows) {
  size_t bytes = 0;
  std::vector<std::string_view> sample, marked;
  bool is_in_quotes = false;
  while (sample.size() < kLinesLookedAt && marked.size() < kMarkedLinesLookedAt &&
         bytes < kMaxLineBytes) {
    const std::string* line = line_ahead(looked_at_.size());
    if (line == nullptr) break;
    bytes += line->size() + kBytesOfALine;
    // The further lines of a quoted text say nothing of the separator.
    if (is_in_quotes) {
      is_in_quotes = line->find('"') == line->npos;
      continue;
    }
    const LineKind kind = kind_of_line(*line);
    if (kind == LineKind::Row) sample.emplace_back(*line);
    is_in_quotes = kind == LineKind::Row && sample.size() > 1 && leaves_a_quote_open(*line);
    if (kind == LineKind::Marked && gives_marked_rows) marked.emplace_back(*line);
  }
  separator_ = choose_separator(sample.empty() ? marked : sample);
  read_leading_comments();
}

void Rows::read_leading_comments() {
  text_.clear();
  for (const auto& [number, line] : looked_at_) {
    const LineKind kind = kind_of_line(line);
    if (kind == LineKind::Row) break;
    if (kind == LineKind::Blank) continue;
    if (leading_comments_.size() < kLinesLookedAt) leading_comments_.push_back(line);
    text_ = line.substr(std::min(line.find_first_not_of("#%/ \t"), line.size()));
    commented_row_.line = number;
  }
  std::erase(text_, '"');
  if (is_utf8(text_)) split(commented_row_);
}

const std::string* Rows::line_ahead(size_t distance) {
  if (std::string line; distance == looked_at_.size() && lines_.next(line)) {
    looked_at_.emplace_back(lines_.number(), std::move(line));
  }
  return distance < looked_at_.size() ? &looked_at_[distance].second : nullptr;
}

bool Rows::next_line(int64_t& number) {
  if (looked_at_.empty()) {
    const bool is_read = lines_.next(text_);
    number = lines_.number();
    return is_read;
  }
  std::tie(number, text_) = std::move(looked_at_.front());
  looked_at_.pop_front();
  return true;
}

// CSV has rules for quotes. Files with tabs, bars or spaces mostly have none, so there a quote
// never takes in a later row. False leaves everything as it was, and the quote is a letter.
bool Rows::read_quoted(const Row& row, size_t& at, std::string& field) {
  const bool is_csv = (separator_ == ',' || separator_ == ';') && !row.is_marked;
  std::string_view rest = std::string_view(text_).substr(at + 1);
  size_t lines = 0, lines_with_separator = 0;
  const auto give_up = [&] {
    if (is_csv) refuse(row.line, "a quote opens here and never closes");
    return false;
  };
  for (field.clear();;) {
    const size_t quote = rest.find('"');
    field += rest.substr(0, quote);
    if (quote != rest.npos) {
      rest.remove_prefix(quote + 1);
      if (!rest.starts_with('"')) break;
      field += '"';
      rest.remove_prefix(1);
      continue;
    }
    const bool may_go_on = separator_ != ' ' && !row.is_marked &&
                           field.size() + lines * kBytesOfALine <= kMaxLineBytes;
    const std::string* line = may_go_on ? line_ahead(lines++) : nullptr;
    if (line == nullptr) return give_up();
    field += '\n';
    rest = *line;
    if (rest.substr(0, rest.find('"')).find(separator_) == rest.npos) continue;
    if (!is_csv) return false;
    ++lines_with_separator;
  }
  while (separator_ != ' ' && !rest.empty() && is_padding(rest[0])) rest.remove_prefix(1);
  if (!rest.empty() && rest[0] != separator_ && !is_padding(rest[0])) return lines > 0 && give_up();
  if (lines > 0 && lines == lines_with_separator && doubtful_quote_ == 0)
    doubtful_quote_ = row.line;
  const size_t left = rest.size();
  for (int64_t line = 0; lines > 0 && next_line(line); --lines) {
    if (!is_utf8(text_)) refuse(line, kNotUtf8);
  }
  at = text_.size() - left;
  return true;
}

void Rows::split(Row& row) {
  const bool is_spaced = separator_ == ' ';
  size_t count = 0;
  for (size_t at = 0; at <= text_.size(); ++at) {
    while (at < text_.size() && is_padding(text_[at])) ++at;
    if (is_spaced && at == text_.size()) break;
    if (count == kMaxFields)
      refuse(row.line, fmt::format("it is past the limit of {} fields", kMaxFields));
    // The strings of the last row are used again.
    if (count == row.fields.size()) row.fields.emplace_back();
    std::string& field = row.fields[count++];
    if (text_[at] == '"' && read_quoted(row, at, field)) continue;
    const char *const start = &text_[at], *const last = text_.data() + text_.size(), *end = start;
    while (end < last && *end != separator_ && (!is_spaced || *end != '\t')) ++end;
    at += end - start;
    while (end > start && is_padding(end[-1])) --end;
    field.assign(start, end - start);
  }
  row.fields.resize(count);
}

// "Room # 4" and "ann #tokyo" are values. A remark follows a number, or a whole pair between
// spaces, or stands in a file that starts with remarks.
void Rows::cut_trailing_comment(Row& row) const {
  std::vector<std::string>& fields = row.fields;
  if (separator_ == ' ') {
    const auto mark = std::find_if(fields.begin() + 1, fields.end(), [&](const std::string& field) {
      return field == "#" || (&field > &fields[1] && field.starts_with('#') &&
                              !is_spreadsheet_error(field) && parse_number(fields[0]));
    });
    fields.erase(mark, fields.end());
    return;
  }
  const size_t mark = fields.back().find(" # ");
  if (mark == std::string::npos || trimmed(text_).ends_with('"')) return;
  const std::string before(trimmed(std::string_view(fields.back()).substr(0, mark)));
  const bool has_remarks = std::ranges::any_of(
      leading_comments_, [](const std::string& line) { return line.starts_with("# "); });
  if (has_remarks || parse_number(before, true)) fields.back() = before;
}

bool Rows::next(Row& row) {
  while (true) {
    if (!next_line(row.line)) return false;
    const LineKind kind = kind_of_line(text_);
    row.is_marked = kind == LineKind::Marked;
    if (kind == LineKind::Row || (row.is_marked && gives_marked_rows_)) break;
    // A comment may be in any encoding, but a failed conversion ends the text.
    if (text_.ends_with(kBadText)) refuse(row.line, kNotUtf8);
    if (has_given_row_ && doubtful_comment_ == 0 && kind != LineKind::Blank && separator_ != ' ' &&
        count_unquoted(text_, separator_) > 0) {
      doubtful_comment_ = row.line;
    }
  }
  if (!is_utf8(text_)) refuse(row.line, kNotUtf8);
  has_given_row_ = true;
  split(row);
  if (text_.find('#') != text_.npos) cut_trailing_comment(row);
  return true;
}

double Rows::number(const Row& row, size_t column) const {
  const std::string& text = row.fields[column];
  if (const auto value = parse_value(text, has_decimal_comma())) {
    if (std::isfinite(static_cast<float>(*value))) return *value;
    refuse(row.line, fmt::format("{} is not a finite float32", excerpt(text)));
  }
  refuse(row.line, fmt::format("{} is not a number{}", excerpt(text),
                               parse_number(text, true) ? "; write a point for the decimal comma, "
                                                          "and no thousands separator"
                                                        : ""));
}

int64_t Rows::integer(const Row& row, size_t column, int64_t least, int64_t most) const {
  const auto value = parse_integer(row.fields[column], has_decimal_comma());
  if (!value)
    refuse(row.line, fmt::format("{} is not a whole number", excerpt(row.fields[column])));
  if (*value < least || *value > most) {
    refuse(row.line, fmt::format("{} is outside [{}, {}]", *value, least, most));
  }
  return *value;
}

void Rows::require_fields(const Row& row, size_t count) const {
  if (row.fields.size() == count) return;
  refuse(row.line, fmt::format("it has {} fields, and needs {}", row.fields.size(), count));
}

void Rows::refuse(int64_t line, std::string_view cause) const {
  fail(file(), "line {}: {}", line, cause);
}

}  // namespace gnn::detail
