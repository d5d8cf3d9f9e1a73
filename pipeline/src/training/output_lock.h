#pragma once

#include <filesystem>

namespace gnn::pipeline {

/// Keeps other runs from an output for as long as it lives. The system frees it however this run
/// ends. Where the file system has no locks, it does nothing.
class OutputLock {
 public:
  /// Both throw if another run has the lock. The first creates the folder.
  static OutputLock of_folder(const std::filesystem::path& folder);
  /// A file is replaced as it is saved, so a hidden one beside it holds the lock.
  static OutputLock of_file(const std::filesystem::path& file);

  OutputLock(OutputLock&& other) noexcept;
  ~OutputLock();

 private:
  OutputLock(const std::filesystem::path& output, int descriptor);

  int descriptor_;
  std::filesystem::path own_file_;
};

}  // namespace gnn::pipeline
