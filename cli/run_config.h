#pragma once

#include <gnn/train/trainer.h>

#include <nlohmann/json.hpp>

#include "cli/compute_flags.h"
#include "cli/data_source.h"
#include "cli/errors.h"
#include "cli/json_text.h"
#include "cli/models.h"

namespace gnn::cli {

/// Some settings, and where they come from, for errors.
struct ConfigLayer {
  static ConfigLayer of_file(const std::string& path);
  static ConfigLayer of_flags(const ComputeFlags& compute,
                              nlohmann::json others = nlohmann::json::object());

  std::string origin;
  nlohmann::json values;
};

/// The names that a section takes: "model", "optimizer" or "schedule".
std::vector<std::string> names_in_section(std::string_view section);

/// Everything that decides a run of `gnn train`.
class RunConfig {
 public:
  /// Later layers override earlier ones, and defaults fill the rest.
  explicit RunConfig(const std::vector<ConfigLayer>& layers);

  /// With every key, in the form that `--config` reads.
  const Json& json() const { return json_; }
  /// The settings that a resumed run may not change and does, as "key was a, and is now b".
  std::vector<std::string> changes_from(const RunConfig& saved) const;

  std::string name_of(const char* section) const { return json_[section]["name"]; }
  int epochs() const { return json_["epochs"]; }
  int runs() const { return json_["runs"]; }
  int64_t seed() const { return json_["seed"]; }
  bool balances() const { return json_["balance"]; }
  std::optional<int> patience() const;
  std::optional<int64_t> batch_size() const;
  /// Empty without sampling.
  std::vector<int64_t> fanout() const;
  /// Whether any layer chose the model.
  bool names_model() const { return names_model_; }
  ComputeFlags compute() const;

  DataSource data_source() const;
  /// `goal` is that of the validation score.
  std::unique_ptr<Optimizer> make_optimizer(Goal goal) const;

 private:
  Schedule make_schedule(Goal goal) const;

  Json json_;
  bool names_model_ = false;
};

/// For a command that takes the flags of the data alone.
DataSource data_source_of(const nlohmann::json& settings);

}  // namespace gnn::cli
