#include "io/src/fields.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "gnn/src/base/text.h"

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

std::optional<double> parse_value(std::string_view text, bool decimal_comma) {
  if (const auto number = parse_number(text, decimal_comma)) return number;
  const std::string word = lower_case(text);
  return word == "true" || word == "false" ? std::optional<double>(word == "true") : std::nullopt;
}

bool is_missing(std::string_view text) {
  constexpr std::string_view kWords[] = {"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"};
  return text.size() <= 4 && std::ranges::find(kWords, lower_case(text)) != std::end(kWords);
}

}  // namespace gnn::detail
