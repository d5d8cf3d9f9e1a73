#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace gnn::detail {

/// Empty if the variable is not set.
std::string environment_variable(const char* name);

/// `$GNN_DATA_DIR/<collection>` if that is set, then `gnn/<collection>` in the user's cache.
std::vector<std::filesystem::path> default_folders(std::string_view collection);

/// Where the files of one dataset lie, and where missing ones come from.
struct DatasetStore {
  /// Gets a file's bytes and its path or URL, and throws an Error if they are damaged.
  using Parser = std::function<void(std::string_view bytes, const std::string& origin)>;

  std::string dataset;     ///< for messages
  std::string file_names;  ///< for messages
  std::vector<std::filesystem::path> folders;
  std::string base_url;
  std::chrono::milliseconds timeout;

  /// Parses the file in the first folder that has it. If none has, downloads it, checks `sha256`
  /// unless that is empty, and parses it. Only then is it kept, in the first folder that can be
  /// written, so that a bad download never stays. Throws DatasetUnavailable if any of that fails.
  void read(const std::string& name, std::string_view sha256, const Parser& parse) const;
};

}  // namespace gnn::detail
