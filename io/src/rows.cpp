#include "io/src/rows.h"

#include <csv.h>

#include <algorithm>
#include <cmath>

#include "gnn/src/base/check.h"
#include "io/src/callback_error.h"
#include "io/src/file.h"
#include "io/src/separator.h"

namespace gnn::detail {
namespace {

constexpr size_t kLinesLookedAt = 64;
constexpr std::string_view kBlanks = " \t";

bool is_comment(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(kBlanks), line.size()));
  if (line.starts_with("#N/A")) return false;
  return line.starts_with('#') || line.starts_with('%') || line.starts_with("//");
}

bool is_blank(std::string_view line) { return line.find_first_not_of(kBlanks) == line.npos; }

// Between other separators, "Room #4" is a value.
void cut_trailing_comment(std::string& line, char separator) {
  const size_t mark = line.find(separator == ' ' ? " #" : " # ");
  if (mark != line.npos && line.find('"', mark) == line.npos &&
      (separator == ' ' || line.find(separator, mark) == line.npos)) {
    line.resize(mark);
  }
}

}  // namespace

Rows::Rows(Lines lines) : lines_(std::move(lines)) {
  size_t bytes = 0;
  std::vector<std::string_view> sample;
  while (sample.size() < kLinesLookedAt && bytes < kMaxLineBytes && lines_.next(text_)) {
    const std::string& line = looked_at_.emplace_back(lines_.number(), text_).second;
    bytes += line.size() + sizeof(looked_at_.back());
    if (!is_blank(line) && !is_comment(line)) sample.emplace_back(line);
  }
  separator_ = choose_separator(sample);
  parser_.reset(new csv_parser(), [](csv_parser* parser) {
    csv_free(parser);
    delete parser;
  });
  csv_init(parser_.get(), 0);
  csv_set_delim(parser_.get(), separator_);
  csv_set_blk_size(parser_.get(), size_t{1} << 16);
  if (separator_ == ' ') csv_set_space_func(parser_.get(), [](unsigned char) { return 0; });
  read_commented_row();
}

void Rows::read_commented_row() {
  text_.clear();
  for (const auto& [number, line] : looked_at_) {
    if (is_blank(line)) continue;
    if (!is_comment(line)) break;
    text_ = line.substr(std::min(line.find_first_not_of("#%/ \t"), line.size()));
  }
  std::erase(text_, '"');
  if (separator_ == ' ') std::ranges::replace(text_, '\t', ' ');
  parse(commented_row_);
}

bool Rows::next_line(std::string& text, int64_t& number) {
  if (looked_at_.empty()) {
    const bool is_read = lines_.next(text);
    number = lines_.number();
    return is_read;
  }
  std::tie(number, text) = std::move(looked_at_.front());
  looked_at_.pop_front();
  return true;
}

// libcsv keeps its state from line to line, so a quoted field may span several.
void Rows::parse(Row& row) {
  struct Target {
    Rows& rows;
    Row& row;
    CallbackError error = {};
  } target{*this, row};
  const auto add_field = [](void* letters, size_t size, void* data) {
    Target& into = *static_cast<Target*>(data);
    if (size == 0 && into.rows.separator_ == ' ') return;
    if (into.row.fields.size() > kMaxFields) return;  // refused below, outside libcsv
    into.error.run([&] {
      into.row.fields.emplace_back(std::string_view(static_cast<const char*>(letters), size));
    });
  };
  const auto end_row = [](int, void* data) {
    static_cast<Target*>(data)->rows.has_ended_row_ = true;
  };
  text_ += '\n';
  const size_t parsed =
      csv_parse(parser_.get(), text_.data(), text_.size(), add_field, end_row, &target);
  target.error.rethrow();
  if (parsed != text_.size()) refuse(row.line, csv_strerror(csv_error(parser_.get())));
}

bool Rows::next(Row& row) {
  while (true) {
    if (!next_line(text_, row.line)) return false;
    if (is_blank(text_)) continue;
    if (!is_comment(text_)) break;
    const bool may_be_row = text_.size() > 1 && std::isalnum(static_cast<uint8_t>(text_[1])) != 0 &&
                            count_unquoted(text_, separator_) > 0;
    if (may_be_row && doubtful_comment_ == 0) doubtful_comment_ = row.line;
  }
  row.fields.clear();
  if (separator_ == ' ') std::ranges::replace(text_, '\t', ' ');
  cut_trailing_comment(text_, separator_);
  has_ended_row_ = false;
  size_t bytes = 0;
  for (parse(row); !has_ended_row_; parse(row)) {
    bytes += text_.size();
    if (int64_t later_line = 0; bytes > kMaxLineBytes || !next_line(text_, later_line)) {
      refuse(row.line, "a quote opens here and never closes");
    }
  }
  if (row.fields.size() > kMaxFields) {
    refuse(row.line, fmt::format("it is past the limit of {} fields", kMaxFields));
  }
  if (row.fields.empty()) row.fields.emplace_back();  // a lone ""
  return true;
}

float Rows::number(const Row& row, size_t column) const {
  const std::string& text = row.fields[column];
  if (const auto value = parse_value(text, has_decimal_comma())) {
    if (std::isfinite(static_cast<float>(*value))) return static_cast<float>(*value);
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
