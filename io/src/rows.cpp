#include "io/src/rows.h"

#include <csv.h>

#include <charconv>
#include <cmath>
#include <sstream>

#include "gnn/src/base/check.h"
#include "gnn/src/base/text.h"
#include "io/src/file.h"

namespace gnn::detail {
namespace {

constexpr size_t kLinesLookedAt = 64;
constexpr std::string_view kBlanks = " \t";

template <class T>
std::optional<T> parse_whole_text(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

bool is_comment(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(kBlanks), line.size()));
  return line.starts_with('#') || line.starts_with('%') || line.starts_with("//");
}

bool is_blank(std::string_view line) { return line.find_first_not_of(kBlanks) == line.npos; }

bool has_unquoted(std::string_view line, char separator) {
  bool is_quoted = false;
  return std::ranges::any_of(line, [&](char letter) {
    if (letter == '"') is_quoted = !is_quoted;
    return letter == separator && !is_quoted;
  });
}

bool starts_with_spaced_numbers(const std::string& line) {
  std::string first, second;
  std::istringstream(line) >> first >> second;
  return parse_number(first) && parse_number(second);
}

// Between other separators, "Room #4" is a value.
void cut_trailing_comment(std::string& line, char separator) {
  const size_t mark = line.find(separator == ' ' ? " #" : " # ");
  if (mark != line.npos && line.find('"', mark) == line.npos &&
      (separator == ' ' || line.find(separator, mark) == line.npos)) {
    line.resize(mark);
  }
}

}  // namespace

std::optional<double> parse_number(std::string_view text, bool decimal_comma) {
  if (!decimal_comma || text.find(',') == text.npos) return parse_whole_text<double>(text);
  std::string pointed(text);
  pointed[text.find(',')] = '.';
  return parse_whole_text<double>(pointed);
}

std::optional<int64_t> parse_integer(std::string_view text, bool decimal_comma) {
  if (const auto exact = parse_whole_text<int64_t>(text)) return exact;
  const double real = parse_number(text, decimal_comma).value_or(NAN);
  if (real != std::floor(real) || std::abs(real) >= 0x1p53) return std::nullopt;
  return static_cast<int64_t>(real);
}

bool is_missing(std::string_view text) {
  constexpr std::string_view kWords[] = {"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"};
  return text.size() <= 4 && std::ranges::find(kWords, lower_case(text)) != std::end(kWords);
}

Rows::Rows(Lines lines) : lines_(std::move(lines)) {
  size_t bytes = 0;
  for (size_t rows = 0; rows < kLinesLookedAt && bytes < kMaxLineBytes && lines_.next(text_);) {
    looked_at_.emplace_back(lines_.number(), text_);
    bytes += text_.size() + sizeof(looked_at_.back());
    rows += is_blank(text_) || is_comment(text_) ? 0 : 1;
  }
  separator_ = choose_separator();
  parser_.reset(new csv_parser(), [](csv_parser* parser) {
    csv_free(parser);
    delete parser;
  });
  csv_init(parser_.get(), 0);
  csv_set_delim(parser_.get(), separator_);
  csv_set_blk_size(parser_.get(), size_t{1} << 16);
  if (separator_ == ' ') csv_set_space_func(parser_.get(), [](unsigned char) { return 0; });
}

char Rows::choose_separator() const {
  const auto lines_with = [&](const auto& has) {
    return std::ranges::count_if(looked_at_, [&](const auto& line) {
      return !is_blank(line.second) && !is_comment(line.second) && has(line.second);
    });
  };
  const auto lines_with_mark = [&](char mark) {
    return lines_with([&](const std::string& line) { return has_unquoted(line, mark); });
  };
  const auto lines = lines_with([](const std::string&) { return true; });
  const auto spaced = lines_with(starts_with_spaced_numbers);
  // Tabs separate alone, unless some rows have spaces in their place.
  const auto tabbed = lines_with_mark('\t');
  if (2 * tabbed >= lines && tabbed >= spaced) return '\t';
  for (const char mark : {';', ',', '|'}) {
    if (2 * lines_with_mark(mark) >= lines && 2 * spaced <= lines) return mark;
  }
  return ' ';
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
  } target{*this, row};
  const auto add_field = [](void* letters, size_t size, void* data) {
    const Target& into = *static_cast<Target*>(data);
    if (size == 0 && into.rows.separator_ == ' ') return;
    into.row.fields.emplace_back(std::string_view(static_cast<const char*>(letters), size));
  };
  const auto end_row = [](int, void* data) {
    static_cast<Target*>(data)->rows.has_ended_row_ = true;
  };
  text_ += '\n';
  if (csv_parse(parser_.get(), text_.data(), text_.size(), add_field, end_row, &target) !=
      text_.size()) {
    refuse(row.line, csv_strerror(csv_error(parser_.get())));
  }
}

bool Rows::next(Row& row) {
  while (true) {
    if (!next_line(text_, row.line)) return false;
    if (is_blank(text_)) continue;
    if (!is_comment(text_)) break;
    const bool may_be_row = text_.size() > 1 && std::isalnum(static_cast<uint8_t>(text_[1])) != 0 &&
                            has_unquoted(text_, separator_);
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
  return true;
}

float Rows::number(const Row& row, size_t column) const {
  const std::string& text = row.fields[column];
  if (const auto value = parse_number(text, has_decimal_comma())) {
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

void Rows::refuse(int64_t line, std::string_view cause) const {
  fail(file(), "line {}: {}", line, cause);
}

}  // namespace gnn::detail
