#pragma once

// What node tables and edge tables share, once their columns have roles.

#include "datasets/src/tables/roles.h"

namespace gnn::detail {

/// Adds a column's ids to `ids`, and returns each row's number there.
std::vector<int64_t> read_ids(const TextTable& table, size_t column, NamesInFile& ids,
                              const ReadOptions& options, std::vector<std::string>& notes);

/// Every column's type, and the cells of the features and the time, whose text it frees.
std::vector<ReadColumn> read_columns(TextTable& table, const Roles& roles,
                                     const ReadOptions& options, std::vector<std::string>& notes);

}  // namespace gnn::detail
