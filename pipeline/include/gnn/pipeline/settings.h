#pragma once

// A run's settings, by the keys that docs/command-line.md lists for `--config`.

#include <gnn/base/error.h>
#include <gnn/datasets/graph_dataset.h>
#include <gnn/pipeline/compute_options.h>
#include <gnn/pipeline/notes.h>

#include <filesystem>
#include <map>
#include <variant>

namespace gnn {

/// Each setting is valid, but they make no sense together, or not for this data.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A dot leads into a section, and a section's own key gives its name:
///
///     gnn::Settings{{"data", "edges.csv"}, {"data.nodes", "nodes.csv"}, {"optimizer.lr", 0.005}}
struct Settings {
  using Value = std::variant<bool, int64_t, double, std::string, std::vector<std::string>,
                             std::vector<int64_t>>;

  Settings(std::initializer_list<std::pair<const std::string, Value>> given = {}) : values(given) {}
  /// Sets "device", "precision", "amp_level" and "threads", as far as they are given.
  void set(const ComputeOptions& compute);

  std::map<std::string, Value> values;
  /// A JSON file of settings, which `values` override.
  std::filesystem::path file;
  /// What errors call `values`.
  std::string origin = "the settings";
};

/// The names that a section takes: "model", "optimizer" or "schedule".
std::vector<std::string> names_in_section(std::string_view section);

/// Reads what the "data" settings name: a file, a folder, or a dataset such as "cora".
GraphDataset load_dataset(const Settings& settings, const NoteHandler& on_note = print_note);

}  // namespace gnn
