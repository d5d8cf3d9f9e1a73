#pragma once

// Where the tests find their files, also once they have been moved to another machine.

#include <cstdlib>
#include <filesystem>

namespace gnn::test {

/// A file of the repository: under $GNN_SOURCE_DIR, or else where the tests were built.
inline std::filesystem::path source_file(const std::string& name) {
  const char* root = std::getenv("GNN_SOURCE_DIR");
  return std::filesystem::path(root != nullptr ? root : GNN_SOURCE_DIR) / name;
}

/// The other programs stand beside this one.
inline std::string program_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace gnn::test
