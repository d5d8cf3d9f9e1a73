#pragma once

#include <gnn/train/trainer.h>

#include <nlohmann/json.hpp>

#include "cli/compute_flags.h"
#include "cli/errors.h"
#include "cli/models.h"

namespace gnn::cli {

/// Some settings, and where they come from, for errors.
struct ConfigLayer {
  static ConfigLayer of_file(const std::string& path);
  static ConfigLayer of_checkpoint(const std::string& path);
  static ConfigLayer of_flags(const ComputeFlags& compute,
                              nlohmann::json others = nlohmann::json::object());

  std::string origin;
  nlohmann::json values;
};

/// The names that a section takes: "data", "model", "optimizer" or "schedule".
std::vector<std::string> names_in_section(std::string_view section);

/// Everything that decides a run of `gnn train`.
class RunConfig {
 public:
  /// Later layers override earlier ones, and defaults fill the rest.
  explicit RunConfig(const std::vector<ConfigLayer>& layers);

  /// With every key, in the form that `--config` reads.
  const nlohmann::ordered_json& json() const { return json_; }
  /// Without the device and the threads, which belong to a machine.
  std::string portable_text() const;
  /// The settings that a resumed run may not change and does, as "key was a, and is now b".
  std::vector<std::string> changes_from(const RunConfig& saved) const;

  std::string name_of(const char* section) const { return json_[section]["name"]; }
  int epochs() const { return json_["epochs"]; }
  int runs() const { return json_["runs"]; }
  int64_t seed() const { return json_["seed"]; }
  std::optional<int> patience() const;
  ComputeFlags compute() const;

  std::unique_ptr<NodeClassifier> make_model(const Data& data) const;
  std::unique_ptr<Optimizer> make_optimizer() const;

 private:
  Schedule make_schedule() const;

  nlohmann::ordered_json json_;
};

}  // namespace gnn::cli
