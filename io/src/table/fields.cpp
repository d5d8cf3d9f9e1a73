#include "io/internal/table/fields.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "gnn/internal/base/text.h"
#include "io/internal/table/unicode.h"

namespace gnn::detail {
namespace {

template <class T>
std::optional<T> parse_whole_text(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if constexpr (std::is_floating_point_v<T>) {
    if (error == std::errc::result_out_of_range && end == text.data() + text.size()) {
      return text.find('-', 1) != text.npos ? 0 : INFINITY;
    }
  }
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool strip(std::string_view& text, std::string_view start, std::string_view end = {}) {
  if (text.size() < start.size() + end.size() || !text.starts_with(start) || !text.ends_with(end))
    return false;
  text = trimmed(text.substr(start.size(), text.size() - start.size() - end.size()));
  return true;
}

bool strip_currency(std::string_view& text) {
  constexpr std::string_view kSigns[] = {
      "$",   "€",  "£",  "¥",  "₹",  "₩",   "₽", "R$",  "US$", "USD", "EUR", "GBP", "CHF", "JPY",
      "CAD", "zł", "kr", "A$", "C$", "CA$", "HK$", "NZ$", "AUD", "CNY", "INR", "Rs.", "Rs"};
  if (text.empty() || (is_decimal_digit(text.front()) && is_decimal_digit(text.back())))
    return false;
  return std::ranges::any_of(
      kSigns, [&](std::string_view sign) { return strip(text, sign) || strip(text, "", sign); });
}

/// The digits and the decimal point alone. In India, all groups but the last have two digits.
std::optional<std::string> without_groups(std::string_view text, char decimal_mark) {
  const size_t end = std::min(text.find_first_of(decimal_mark == ',' ? ",eE" : ".eE"), text.size());
  std::string digits;
  size_t group = 0, groups = 0;
  for (const char letter : text.substr(0, end)) {
    if (is_decimal_digit(letter)) {
      digits += letter;
      ++group;
      continue;
    }
    const bool is_mark = letter == ',' || letter == '.' || letter == ' ' || letter == '\'';
    if (!is_mark || group > 3 || group < (groups == 0 ? 1 : 2) || digits[0] == '0')
      return std::nullopt;
    group = 0;
    ++groups;
  }
  if (groups > 0 && group != 3) return std::nullopt;
  return digits.append(text.substr(end));
}

bool is_among(std::string_view text, std::initializer_list<std::string_view> words) {
  constexpr size_t kLongestWord = 8;
  return text.size() <= kLongestWord && std::ranges::find(words, lower_case(text)) != words.end();
}

}  // namespace

std::string_view trimmed(std::string_view text, std::string_view blanks) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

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

std::optional<double> parse_value(std::string_view text, bool decimal_comma) {
  if (const auto number = parse_number(text, decimal_comma)) return number;
  const std::string word = lower_case(text);
  return word == "true" || word == "false" ? std::optional<double>(word == "true") : std::nullopt;
}

std::optional<double> parse_shown_number(std::string_view text, bool decimal_comma) {
  constexpr size_t kMaxBytes = 64;
  if (text.size() > kMaxBytes) return std::nullopt;
  std::string plain = normal_form(text);
  constexpr std::string_view kSwissMark = "’";
  for (size_t at = 0; (at = plain.find(kSwissMark)) != plain.npos;)
    plain.replace(at, kSwissMark.size(), "'");
  text = trimmed(plain);
  const auto strip_sign = [&] { return strip(text, "-") || strip(text, "−"); };
  bool is_negative = strip(text, "(", ")") || strip_sign();
  if (!is_negative) strip(text, "+");
  const bool is_percentage = strip(text, "", "%");
  const bool has_currency = strip_currency(text);
  // The accounting format shows zero as "$ -".
  if (has_currency && text == "-") return 0;
  // SAP puts the minus last. "2-" is a grade, and "2,-" a price.
  const bool has_late_minus = text.ends_with('-') && text.find_first_of(".,") != text.npos &&
                              is_decimal_digit(text[text.size() - 2]);
  is_negative = is_negative || strip_sign() || strip(text, "(", ")") ||
                (has_late_minus && strip(text, "", "-"));
  const auto digits = without_groups(text, decimal_comma ? ',' : '.');
  const auto value = digits ? parse_number(*digits, decimal_comma) : std::nullopt;
  if (!value) return std::nullopt;
  return (is_negative ? -*value : *value) / (is_percentage ? 100 : 1);
}

size_t parse_list(std::string_view text, std::vector<double>& into) {
  const size_t before = into.size();
  const bool has_brackets = strip(text, "[", "]") || strip(text, "(", ")") || strip(text, "{", "}");
  const size_t first_mark = text.find_first_of(",;|");
  const char mark = first_mark == text.npos ? ' ' : text[first_mark];
  while (!text.empty()) {
    const size_t end = std::min(text.find(mark), text.size());
    const std::string_view item = trimmed(text.substr(0, end), " \t\n");
    const auto value = is_missing_value(item) ? NAN : parse_number(item);
    if (!value) break;
    into.push_back(*value);
    text = trimmed(text.substr(std::min(end + 1, text.size())));
  }
  if (!text.empty() || (into.size() < before + 2 && !has_brackets)) into.resize(before);
  return into.size() - before;
}

std::vector<std::string_view> split_tags(std::string_view text) {
  if (!strip(text, "[", "]")) strip(text, "{", "}");
  const bool has_only_numbers = text.find_first_not_of("0123456789 ") == text.npos;
  std::vector<std::string_view> tags;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of(has_only_numbers ? " " : ",;|"), text.size());
    const std::string_view tag = trimmed(text.substr(0, end), " '\"");
    if (!tag.empty()) tags.push_back(tag);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return tags;
}

bool is_spreadsheet_error(std::string_view text) {
  return text.starts_with('#') &&
         is_among(text, {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv",
                         "#wert!", "#spill!", "#error!"});
}

bool is_missing(std::string_view text) {
  return text.empty() || is_among(text, {"?", "na", "n/a", "nan", "null", "<na>", "\\n"}) ||
         is_spreadsheet_error(text);
}

bool is_missing_value(std::string_view text) {
  if (!text.empty() && is_decimal_digit(text[0])) return false;
  return is_missing(text) || is_among(text, {"none", "nil", "nat", "n.a.", "missing", "unknown",
                                             "(blank)", "-", "--", "–", "—", "."});
}

}  // namespace gnn::detail
