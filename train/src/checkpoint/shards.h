#pragma once

#include <gnn/nn/module.h>

#include "io/src/hdf5/file.h"

namespace gnn::detail {

/// Which of a checkpoint's datasets stand for a model's sharded tables. A file holds them whole,
/// and a rank has its own rows.
class Shards {
 public:
  explicit Shards(const Module& model);

  /// For reading: it refuses a table of another length.
  RowFilter own_rows_in(const std::filesystem::path& file) const;
  /// Every rank calls it. Takes the shards out of `datasets`, and returns the means to read their
  /// tables from all ranks.
  StreamedTables take_from(Datasets& datasets) const;

 private:
  std::optional<int64_t> whole_rows(const std::string& path) const;

  /// By the last part of the path.
  std::map<std::string, int64_t> whole_rows_;
};

/// Every rank calls it, and the first runs `write`. If that throws, they all do.
void write_on_first_rank(const std::function<void()>& write);

}  // namespace gnn::detail
