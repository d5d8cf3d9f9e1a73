#pragma once

// A folder of parts: part-0.h5, part-1.h5 and so on, and parts.h5, which is written last and says
// what belongs together. Each is an HDF5 file with checksums.

#include "datasets/src/partition/spill.h"

namespace gnn::detail {

/// Whether they name a node table, or columns of any table.
bool chooses_columns(const ReadOptions& options);

/// Fills a folder part by part. Unless it is finished, it takes away what it has written.
class PartsWriter {
 public:
  /// Throws unless the folder is new or empty.
  explicit PartsWriter(std::filesystem::path folder);
  ~PartsWriter();
  PartsWriter(const PartsWriter&) = delete;
  PartsWriter& operator=(const PartsWriter&) = delete;

  Spill& spill() { return *spill_; }
  void add(const PartRows& part);
  /// Of `whole`, it takes the task and the names of classes and features.
  PartitionSummary finish(const GraphDataset& whole, const ReadOptions& read);

 private:
  std::filesystem::path folder_;
  /// Only one run can make its folder, so it also keeps the others out.
  std::unique_ptr<Spill> spill_;
  int64_t run_;
  std::vector<int64_t> starts_ = {0};
  PartitionSummary summary_;
  bool is_new_ = false, is_finished_ = false;
};

class PartsReader {
 public:
  explicit PartsReader(std::filesystem::path folder);

  /// Throws if they ask for what was settled when the graph was cut.
  void require_to_suit(const ReadOptions& options) const;
  int64_t size() const { return std::ssize(starts_) - 1; }
  const std::vector<int64_t>& starts() const { return starts_; }
  int64_t num_edges() const;
  int64_t run() const { return run_; }
  bool is_undirected() const { return is_undirected_; }

  /// Throws if it is damaged or of another run. Floating fields get `dtype`.
  PartRows read(int64_t part, DType dtype) const;

 private:
  std::string checked_file(int64_t part) const;

  std::filesystem::path folder_;
  int64_t run_ = 0, split_ = 0;
  bool is_undirected_ = false;
  std::vector<int64_t> starts_, edges_;
  GraphDataset names_;
};

}  // namespace gnn::detail
