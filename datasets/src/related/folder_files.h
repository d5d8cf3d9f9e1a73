#pragma once

// What a folder holds, told by the names of its files.

#include <filesystem>
#include <string>
#include <vector>

namespace gnn::detail {

inline constexpr size_t kMaxTables = 1000;

struct FolderFile {
  /// Without the ending, such as ".csv.gz".
  std::string name;
  std::filesystem::path path;
};

/// The files directly in a folder that have one of these endings, in any letter case and also with
/// ".gz", sorted by name. None if it is no folder.
std::vector<FolderFile> files_ending_in(const std::filesystem::path& folder,
                                        std::initializer_list<std::string_view> endings);

/// Whether it has the files of TU, OGB, NumPy or Planetoid.
bool has_graph_layout(const std::filesystem::path& folder);

}  // namespace gnn::detail
