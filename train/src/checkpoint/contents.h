#pragma once

#include <gnn/nn/module.h>

#include "train/src/checkpoint/shards.h"

namespace gnn::detail {

Dataset integer(int64_t value);
Dataset real(double value);
Dataset reals(const std::vector<double>& values);

/// The datasets of a checkpoint. A getter that finds none of its kind notes the fault and returns a
/// stand-in, so that one error can list all that is wrong.
class Contents {
 public:
  /// Refuses a file that is no checkpoint, or of a newer format. The rest is as in read_hdf5.
  explicit Contents(const std::filesystem::path& path, std::vector<std::string> roots = {},
                    const RowFilter& rows_of = {});

  bool has(const std::string& path) const { return datasets_.contains(path); }
  /// The names of the datasets in a group.
  std::vector<std::string> names_in(const std::string& group) const;

  std::string text(const std::string& path);
  int64_t integer(const std::string& path, int64_t least, int64_t most);
  double real(const std::string& path);
  std::vector<double> reals(const std::string& path);
  /// Undefined after a fault.
  Tensor tensor(const std::string& path);
  StateDict tensors_in(const std::string& group);

  void add_fault(std::string fault) { faults_.push_back(std::move(fault)); }
  /// Throws if there is a fault.
  void refuse_faults() const;

 private:
  const Dataset* find(const std::string& path);

  std::string file_;
  Datasets datasets_;
  std::vector<std::string> faults_;
};

/// Adds the format's name and version, and writes the file. Every rank calls it.
void write_contents(const std::filesystem::path& path, Datasets datasets, const Shards& shards);

/// The path of the dataset that a group holds under any name.
inline std::string path_in(const std::string& group, std::string_view name) {
  return group + '/' + path_part(name);
}

}  // namespace gnn::detail
