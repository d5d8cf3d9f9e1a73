#pragma once

#include <gnn/datasets/columns.h>

#include <span>

namespace gnn::detail {

/// Row i becomes the old row `rows[i]`, or a gap where that is -1.
void take_cells(Column& column, std::span<const int64_t> rows);

/// Numbers the repeats among them, as pandas does: "score", "score.1".
std::vector<std::string> made_unique(std::vector<std::string> names);

/// Equal for two spellings of one category or class: "Sales" and "SALES", or "3" and "3.0".
std::string category_key(std::string_view text);

}  // namespace gnn::detail
