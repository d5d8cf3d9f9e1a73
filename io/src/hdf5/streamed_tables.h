#pragma once

#include "io/internal/hdf5/file.h"

namespace gnn::detail {

/// Writes the tables into their empty datasets in `file`. Errors call it `name`.
void fill_tables(const std::filesystem::path& file, const std::string& name,
                 const StreamedTables& tables);

}  // namespace gnn::detail
