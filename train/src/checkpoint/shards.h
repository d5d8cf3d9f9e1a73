#pragma once

#include <gnn/nn/module.h>

#include "io/internal/hdf5/file.h"

namespace gnn::detail {

/// Which of a checkpoint's datasets stand for a model's sharded tables. A file holds them whole,
/// and a rank has its own rows.
class Shards {
 public:
  explicit Shards(const Module& model);

  /// Runs `read_file` with a filter for this rank's rows, which refuses a table of another length.
  /// If there are shards, the ranks fail together.
  void read(const std::filesystem::path& file,
            const std::function<void(const RowFilter&)>& read_file) const;
  /// Every rank calls it. Takes the shards out of `datasets`, and returns the means to read their
  /// tables from all ranks.
  StreamedTables take_from(Datasets& datasets) const;

 private:
  std::optional<int64_t> whole_rows(const std::string& path) const;

  /// By the last part of the path.
  std::map<std::string, int64_t> whole_rows_;
};

}  // namespace gnn::detail
