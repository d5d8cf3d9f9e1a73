#pragma once

#include <gnn/data/data.h>
#include <gnn/datasets/error.h>

#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>

namespace gnn {

struct PlanetoidOptions {
  /// The one folder that holds, or is to get, the `ind.*` files. If empty, they are looked for in
  /// `$GNN_DATA_DIR/planetoid` and then in `gnn/planetoid` under the user's cache folder.
  std::filesystem::path folder{};
  /// Where missing files come from. If empty, `$GNN_PLANETOID_URL`, else the authors' repository.
  std::string base_url{};
  /// The longest that the download of one file may take.
  std::chrono::milliseconds timeout = std::chrono::minutes(2);
};

/// The citation graph "Cora", "CiteSeer" or "PubMed" (in any letter case) with the public split of
/// Yang et al. 2016, as PyG gives it: raw dense fp32 `x`, int64 `y`, three masks, and edges without
/// duplicates or self-loops, sorted by target and then by source.
///
/// Downloads the files that are missing, unless `GNN_OFFLINE=1`. Throws DatasetUnavailable if that
/// fails, and an Error that names the file if one is damaged.
Data load_planetoid(std::string_view name, const PlanetoidOptions& options = {});

}  // namespace gnn
