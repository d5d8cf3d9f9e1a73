#include "pipeline/src/atoms/atoms_settings.h"

#include <fmt/core.h>
#include <gnn/datasets/xyz.h>
#include <gnn/ranks/ranks.h>

#include <cmath>

#include "pipeline/src/models/registered.h"

namespace gnn::pipeline {
namespace {

std::string flag_of_key(std::string key) {
  std::ranges::replace(key, '_', '-');
  return "--" + key;
}

bool is_potential_name(const std::string& model) { return model == "painn" || model == "schnet"; }

void refuse_other_data_keys(const RunConfig& given, const std::set<std::string>& taken,
                            std::string_view what) {
  const Json defaults = RunConfig({{"", {{"data", given.name_of("data")}}}}).json()["data"];
  for (const auto& setting : given.json()["data"].items()) {
    if (taken.contains(setting.key()) || setting.value() == defaults[setting.key()]) continue;
    throw UsageError(fmt::format("{} does not apply to {}", flag_of_key(setting.key()), what));
  }
}

void require_xyz_name(const std::string& path) {
  if (!is_xyz_path(path))
    throw UsageError(fmt::format("{}: a potential reads only .xyz or .extxyz files", path));
}

void refuse_unusable_for_atoms(const RunConfig& given) {
  refuse_other_data_keys(given, {"test", "split", "cutoff", "energy_unit", "length_unit"}, "atoms");
  const auto refuse_if = [](bool is_given, std::string_view what) {
    if (is_given) throw UsageError(fmt::format("{} does not apply to atoms", what));
  };
  refuse_if(!given.fanout().empty(), "--fanout");
  refuse_if(given.balances(), "--balance");
  refuse_if(world_size() > 1, "training on several ranks, as under mpirun,");
  const std::string model = given.name_of("model");
  if (given.names("model") && !is_potential_name(model)) {
    throw UsageError(
        fmt::format("--model {} does not apply to atoms; take painn or schnet", model));
  }
  require_xyz_name(given.name_of("data"));
  if (const Json& test = given.json()["data"]["test"]; !test.is_null()) require_xyz_name(test);
}

AtomUnits units_of_config(const RunConfig& config) {
  const Json& data = config.json()["data"];
  AtomUnits units;
  if (!data["energy_unit"].is_null()) units.energy = data["energy_unit"];
  if (!data["length_unit"].is_null()) units.length = data["length_unit"];
  return units.canonical();
}

}  // namespace

void refuse_settings_of_atoms(const RunConfig& given) {
  const auto refuse_if = [](bool is_given, const std::string& what) {
    if (is_given) throw UsageError(what + " applies only to the atoms of an .xyz file");
  };
  for (const char* key : {"test", "cutoff", "energy_unit", "length_unit"})
    refuse_if(!given.json()["data"][key].is_null(), flag_of_key(key));
  refuse_if(!given.json()["energy_weight"].is_null(), "--energy-weight");
  const std::string model = given.name_of("model");
  refuse_if(is_potential_name(model) && !is_registered(model), "--model " + model);
}

RunConfig config_for_atoms(std::vector<ConfigLayer> layers) {
  const RunConfig given(layers);
  refuse_unusable_for_atoms(given);
  const AtomUnits units = units_of_config(given);
  const nlohmann::json defaults = {
      {"data",
       {{"cutoff", PotentialSpec().cutoff / units.length_in_angstrom()},
        {"energy_unit", units.energy},
        {"length_unit", units.length}}},
      {"model", given.names("model") ? given.name_of("model") : PotentialSpec().model},
      {"optimizer", {{"lr", 0.002}, {"weight_decay", 0}}},
      {"schedule", "cosine"},
      {"energy_weight", 0.1},
      {"epochs", 50},
      {"batch_size", 10}};
  layers.insert(layers.begin(), {"the defaults", defaults});
  RunConfig config(layers);
  const double weight = config.json()["energy_weight"], cutoff = config.json()["data"]["cutoff"];
  if (!std::isfinite(weight) || weight < 0)
    throw UsageError(fmt::format("--energy-weight must be 0 or more, got {}", weight));
  if (!std::isfinite(cutoff) || cutoff <= 0)
    throw UsageError(fmt::format("--cutoff must be a positive number, got {}", cutoff));
  return config;
}

PotentialSpec potential_of_config(const RunConfig& config) {
  const Json& model = config.json()["model"];
  return {
      config.name_of("model"),         model["hidden"],        model["layers"], model["gaussians"],
      config.json()["data"]["cutoff"], units_of_config(config)};
}

std::string xyz_file_for(const Settings& settings, const std::string& fallback) {
  std::vector<ConfigLayer> layers = layers_of(settings);
  if (!fallback.empty()) layers.insert(layers.begin(), {"", {{"data", fallback}}});
  const RunConfig given(layers);
  refuse_other_data_keys(given, {}, "a saved potential");
  require_xyz_name(given.name_of("data"));
  return given.name_of("data");
}

}  // namespace gnn::pipeline
