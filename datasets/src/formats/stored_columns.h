#pragma once

// The columns of a table, as the HDF5 graph file keeps them.

#include <gnn/datasets/columns.h>

#include "io/internal/hdf5/file.h"

namespace gnn::detail {

void store_columns(const std::string& group, const std::vector<Column>& columns, int64_t rows,
                   Datasets& into);

/// Takes them out of `datasets`. With no count of rows, it gives the types alone.
std::vector<Column> take_columns(const std::string& file, const std::string& group,
                                 std::optional<int64_t> rows, Datasets& datasets);

/// Moves those at or under `group` into a map of their own.
Datasets take_group(Datasets& datasets, const std::string& group);

}  // namespace gnn::detail
