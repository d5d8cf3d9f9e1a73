#pragma once

// What a field of a table says.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gnn::detail {

/// A number as people write one; none for other text. NaN and infinity count.
std::optional<double> parse_number(std::string_view text, bool decimal_comma = false);
/// Also takes "3.0" and "3e0", as far as they are exact.
std::optional<int64_t> parse_integer(std::string_view text, bool decimal_comma = false);
/// A number, or 1 and 0 for "true" and "false".
std::optional<double> parse_value(std::string_view text, bool decimal_comma);
/// Also as spreadsheets show one: "1,234.50", "1 234,5 €", "(12)" or "45 %". The mark that is not
/// the decimal one must stand between thousands.
std::optional<double> parse_shown_number(std::string_view text, bool decimal_comma);
/// Adds the numbers of "1,0,0", "1 0 0" or "[1, 0, 0]", and returns their count; 0 for other text.
size_t parse_list(std::string_view text, std::vector<double>& into);
/// The parts of "Action|Comedy" or "['a', 'b']".
std::vector<std::string_view> split_tags(std::string_view text);

/// "#N/A", "#DIV/0!" and their like.
bool is_spreadsheet_error(std::string_view text);
/// Empty, or a program's word for that, such as "NA".
bool is_missing(std::string_view text);
/// The same, or a word such as "none" or "-", which means a gap only among numbers or dates.
bool is_missing_value(std::string_view text);

std::string_view trimmed(std::string_view text, std::string_view blanks = " \t");

}  // namespace gnn::detail
