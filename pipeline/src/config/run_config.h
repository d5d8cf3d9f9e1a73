#pragma once

#include <gnn/pipeline/settings.h>
#include <gnn/train/trainer.h>

#include <nlohmann/json.hpp>
#include <set>

#include "pipeline/src/config/data_source.h"
#include "pipeline/src/json_text.h"

namespace gnn::pipeline {

/// Some settings, and where they come from, for errors.
struct ConfigLayer {
  std::string origin;
  nlohmann::json values;
};

/// The file's, if there is one, and then the values'.
std::vector<ConfigLayer> layers_of(const Settings& settings);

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
  /// Whether any layer chose this section's name.
  bool names(const char* section) const { return named_.contains(section); }
  ComputeOptions compute() const;

  DataSource data_source() const;
  /// `goal` is that of the validation score.
  std::unique_ptr<Optimizer> make_optimizer(Goal goal) const;

 private:
  Schedule make_schedule(Goal goal) const;

  Json json_;
  std::set<std::string> named_;
};

/// For work that needs the settings of the data alone.
DataSource data_source_of(const Settings& settings);

}  // namespace gnn::pipeline
