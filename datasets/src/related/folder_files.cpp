#include "datasets/src/related/folder_files.h"

#include <algorithm>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"
#include "io/internal/archive.h"

namespace gnn::detail {
namespace {

std::string unzipped_name(std::string_view file) {
  return lower_case(file.substr(0, file.size() - (lower_case(file).ends_with(".gz") ? 3 : 0)));
}

}  // namespace

std::vector<FolderFile> files_ending_in(const std::filesystem::path& folder,
                                        std::initializer_list<std::string_view> endings) {
  std::vector<FolderFile> files;
  std::error_code error;
  if (!std::filesystem::is_directory(folder, error)) return files;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string file = entry->path().filename().string(), name = unzipped_name(file);
    std::error_code broken_link;
    // An open spreadsheet leaves a lock file that starts with a tilde.
    if (file.starts_with('.') || file.starts_with('~') || !entry->is_regular_file(broken_link))
      continue;
    for (const std::string_view ending : endings) {
      if (name.ends_with(ending))
        files.push_back({file.substr(0, name.size() - ending.size()), entry->path()});
    }
  }
  GNN_CHECK(!error, folder.string(), "cannot be read: {}", error.message());
  std::ranges::sort(files, {},
                    [](const FolderFile& file) { return std::tie(file.name, file.path); });
  return files;
}

bool has_graph_layout(const std::filesystem::path& folder) {
  return std::ranges::any_of(Archive(folder).names(), [](const std::string& path) {
    const std::string name = '/' + unzipped_name(path);
    // Other arrays, such as embeddings, may well lie beside tables.
    const bool holds_edges = name.ends_with(".npy") &&
                             (name.find("edge") != name.npos || name.find("adj") != name.npos ||
                              name.find("indptr") != name.npos);
    return holds_edges || name.ends_with("/num-node-list.csv") || name.ends_with("_a.txt") ||
           name.ends_with(".allx") || name.ends_with("/pos.npy");
  });
}

}  // namespace gnn::detail
