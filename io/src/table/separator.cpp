#include "io/src/table/separator.h"

#include <algorithm>
#include <map>
#include <sstream>

#include "io/internal/table/fields.h"

namespace gnn::detail {
namespace {

using Sample = std::vector<std::string_view>;

bool starts_with_spaced_numbers(std::string_view line) {
  std::string first, second;
  std::istringstream(std::string(line)) >> first >> second;
  return parse_number(first) && parse_number(second);
}

bool has_comma_outside_numbers(std::string_view line) {
  const auto is_digit = [&](size_t i) {
    return i < line.size() && line[i] >= '0' && line[i] <= '9';
  };
  for (size_t i = line.find(','); i != line.npos; i = line.find(',', i + 1)) {
    if (!is_digit(i - 1) || !is_digit(i + 1)) return true;
  }
  return false;
}

int64_t lines_with(const Sample& lines, char mark) {
  return std::ranges::count_if(lines, [&](auto line) { return count_unquoted(line, mark) > 0; });
}

/// The most lines that `mark` cuts into equally many fields.
int64_t agreement(const Sample& lines, char mark) {
  std::map<size_t, int64_t> votes;
  int64_t most = 0;
  for (const std::string_view line : lines) {
    if (const size_t marks = count_unquoted(line, mark)) most = std::max(most, ++votes[marks]);
  }
  return most;
}

// Nobody quotes the mark that is not their separator, as in "a,b,x;y" and "a;b;0,5".
bool commas_beat(const Sample& lines, char mark) {
  const auto mostly = [&](auto holds) {
    return 2 * std::ranges::count_if(lines, holds) > std::ssize(lines);
  };
  return mostly(
             [&](auto line) { return count_unquoted(line.substr(0, line.find(mark)), ',') > 1; }) ||
         (agreement(lines, ',') > agreement(lines, mark) && mostly(has_comma_outside_numbers));
}

}  // namespace

size_t count_unquoted(std::string_view line, char mark) {
  constexpr std::string_view kBeforeAField = " \t,;|\"";
  size_t count = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    count += line[i] == mark ? 1 : 0;
    // A quote inside a field, as in 5" disk, opens nothing.
    if (line[i] != '"' || (i > 0 && kBeforeAField.find(line[i - 1]) == line.npos)) continue;
    if (const size_t end = line.find('"', i + 1); end != line.npos) i = end;
  }
  return count;
}

char choose_separator(Sample lines) {
  // The commas of a Python dict at the end of a row do not count.
  for (std::string_view& line : lines) {
    if (line.ends_with('}')) line = line.substr(0, line.find("{'"));
  }
  const int64_t spaced = std::ranges::count_if(lines, starts_with_spaced_numbers);
  const auto is_usual = [&](char mark) { return 2 * lines_with(lines, mark) >= std::ssize(lines); };
  // Tabs separate alone, unless some rows have spaces in their place.
  if (is_usual('\t') && lines_with(lines, '\t') >= spaced) return '\t';
  if (2 * spaced > std::ssize(lines)) return ' ';
  for (const char mark : {';', '|'}) {
    if (is_usual(mark) && !commas_beat(lines, mark)) return mark;
  }
  return is_usual(',') ? ',' : ' ';
}

}  // namespace gnn::detail
