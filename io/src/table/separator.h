#pragma once

#include <string_view>
#include <vector>

namespace gnn::detail {

size_t count_unquoted(std::string_view line, char mark);

/// What separates the fields of these first rows of a table. A space stands for runs of blanks.
char choose_separator(std::vector<std::string_view> lines);

}  // namespace gnn::detail
