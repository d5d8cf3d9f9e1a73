#pragma once

// What a field of a table says.

#include <cstdint>
#include <optional>
#include <string_view>

namespace gnn::detail {

/// A number as people write one; none for other text. NaN and infinity count.
std::optional<double> parse_number(std::string_view text, bool decimal_comma = false);
/// Also takes "3.0" and "3e0", as far as they are exact.
std::optional<int64_t> parse_integer(std::string_view text, bool decimal_comma = false);
/// A number, or 1 and 0 for "true" and "false".
std::optional<double> parse_value(std::string_view text, bool decimal_comma);
/// Empty, or a spreadsheet's word for that, such as "NA".
bool is_missing(std::string_view text);

}  // namespace gnn::detail
