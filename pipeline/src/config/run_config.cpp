// Reading and layering a run's settings. What is built from them is in run_parts.cpp.

#include "pipeline/src/config/run_config.h"

#include <fmt/core.h>
#include <gnn/pipeline/model_registry.h>

#include "gnn/internal/base/config.h"
#include "gnn/internal/base/names.h"
#include "pipeline/src/config/config_keys.h"
#include "pipeline/src/models/registered.h"

namespace gnn::pipeline {
namespace {

using detail::Config;

template <class T>
T read_as(Config& config, const char* key) {
  T value = {};
  config.read(key, value);
  return value;
}

bool is_list_of(const nlohmann::json& given, bool (*fits)(const nlohmann::json&)) {
  return given.is_array() && std::all_of(given.begin(), given.end(), fits);
}

Json read_list(const Config& config, const Key& key, const nlohmann::json& given) {
  constexpr size_t kMaxHops = 32;
  if (key.type == Key::Texts) {
    if (is_list_of(given, [](const nlohmann::json& item) { return item.is_string(); }))
      return given;
    config.refuse(key.name, "a list of names");
  }
  const auto is_fanout = [](const nlohmann::json& item) {
    return item.is_number_integer() && item.get<double>() >= -1 && item.get<double>() <= INT_MAX;
  };
  if (is_list_of(given, is_fanout) && !given.empty() && given.size() <= kMaxHops) return given;
  config.refuse(key.name, "a list of 1 to 32 counts, where -1 means all neighbours");
}

Json read_given(Config& config, const Key& key, const nlohmann::json& given) {
  if (key.type == Key::Texts || key.type == Key::Fanouts) return read_list(config, key, given);
  if (key.type == Key::Path) {
    const auto path = read_as<std::string>(config, key.name);
    if (path.empty()) config.refuse(key.name, "a path");
    return std::filesystem::absolute(path).string();
  }
  if (key.type == Key::Flag) return read_as<bool>(config, key.name);
  if (key.type == Key::Number) return read_as<double>(config, key.name);
  if (key.type == Key::Text) return read_as<std::string>(config, key.name);
  if (key.type == Key::Integer && given.is_number_integer()) return given.get<int64_t>();
  const auto number = read_as<int64_t>(config, key.name);
  if (key.type == Key::Count && number < 0) config.refuse(key.name, "at least 0");
  if (key.type == Key::PositiveCount && number < 1) config.refuse(key.name, "at least 1");
  return number;
}

/// Checks all the `keys` that are given, and takes those that `into` has.
void overlay(Config& config, const std::vector<Key>& keys, Json& into) {
  for (const Key& key : keys) {
    const nlohmann::json* given = config.find(key.name);
    if (given == nullptr) continue;
    const Json value = read_given(config, key, *given);
    if (into.contains(key.name)) into[key.name] = value;
  }
}

void add_defaults(const std::vector<Key>& keys, Json& into) {
  for (const Key& key : keys) into[key.name] = key.fallback;
}

std::vector<Key> keys_of(const Section& section, size_t choice) {
  std::vector<Key> keys = section.shared_keys;
  for (const Key& key : section.choices[choice].second) keys.push_back(key);
  return keys;
}

/// One layer's part of a section: a bare name, an object, or nothing.
struct Part {
  Config config;
  std::optional<size_t> choice;
  /// In a section that takes paths, in place of the choice's own.
  std::string name = {};
};

size_t choice_named(const Section& section, std::string_view origin, std::string_view name) {
  std::vector<std::string_view> names;
  names.reserve(section.choices.size());
  for (const auto& choice : section.choices) names.emplace_back(choice.first);
  return detail::position_of_name(origin, section.key, name, names);
}

Part part_of(Config& layer, const std::string& origin, const Section& section) {
  const nlohmann::json* given = layer.find(section.key);
  const bool is_bare_name = given != nullptr && given->is_string();
  if (given != nullptr && !is_bare_name && !given->is_object()) {
    layer.refuse(section.key, "a name or an object");
  }
  Part part{is_bare_name ? Config(origin, nlohmann::json::object()) : layer.nested(section.key),
            {}};
  std::optional<std::string> name;
  is_bare_name ? layer.read(section.key, name) : part.config.read("name", name);
  if (!name) return part;
  part.choice = section.takes_paths ? 0 : choice_named(section, origin, *name);
  if (section.takes_paths) part.name = resolve_dataset_name(*name);
  return part;
}

// When a later layer names another optimizer, the earlier ones' keys hold as far as it has them.
Json resolve(const Section& section, std::vector<Part> parts) {
  std::optional<size_t> choice;
  if (section.default_name != nullptr) choice = choice_named(section, "", section.default_name);
  for (const Part& part : parts) choice = part.choice ? part.choice : choice;
  if (!choice) {
    for (Part& part : parts) {
      Json unused;
      overlay(part.config, section.shared_keys, unused);
      part.config.refuse_unread();
    }
    return nullptr;
  }
  Json resolved = {{"name", section.choices[*choice].first}};
  add_defaults(keys_of(section, *choice), resolved);
  for (Part& part : parts) {
    if (!part.name.empty()) resolved["name"] = part.name;
    overlay(part.config, keys_of(section, part.choice.value_or(*choice)), resolved);
    part.config.refuse_unread();
  }
  return resolved;
}

bool has_only_moved(const Json& before, const Json& now) {
  const auto file_name = [](const Json& path) {
    return std::filesystem::path(path.get<std::string>()).filename();
  };
  return before.is_string() && now.is_string() && file_name(before) == file_name(now);
}

}  // namespace

RunConfig::RunConfig(const std::vector<ConfigLayer>& layers) {
  std::vector<Config> configs;
  configs.reserve(layers.size());
  for (const ConfigLayer& layer : layers) configs.emplace_back(layer.origin, layer.values);
  for (const Section& section : config_sections()) {
    std::vector<Part> parts;
    parts.reserve(layers.size());
    for (size_t i = 0; i < layers.size(); ++i) {
      parts.push_back(part_of(configs[i], layers[i].origin, section));
      if (parts.back().choice) named_.insert(section.key);
    }
    json_[section.key] = resolve(section, std::move(parts));
  }
  add_defaults(top_level_keys(), json_);
  for (Config& config : configs) {
    overlay(config, top_level_keys(), json_);
    config.refuse_unread();
    // Full precision and a level of mixed precision exclude each other, and the later one holds.
    if (!compute().precision_name().ends_with("32")) continue;
    if (config.find("amp_level") == nullptr) {
      if (config.find("precision") != nullptr) json_["amp_level"] = nullptr;
    } else if (config.find("precision") == nullptr) {
      json_["precision"] = nullptr;
    }
  }
  if (json_["data"].is_null()) throw UsageError("--dataset is required, or 'data' in a --config");
  if (json_["precision"].is_null()) json_["precision"] = compute().precision_name();
  // JSON has no infinity, and a limit of it is none.
  Json& norm = json_["optimizer"]["max_grad_norm"];
  if (norm == INFINITY) norm = nullptr;
  Json& lr = json_["optimizer"]["lr"];
  const std::string model = name_of("model");
  if (lr.is_null()) lr = is_registered(model) ? model_recipe(model).lr : ModelRecipe().lr;
}

std::vector<std::string> RunConfig::changes_from(const RunConfig& saved) const {
  std::vector<std::string> changes;
  const auto compare = [&](const std::string& key, const Json& before, const Json& now) {
    if (before == now) return;
    changes.push_back(
        fmt::format("{} was {}, and is now {}", key, json_text(before), json_text(now)));
  };
  for (const Section& section : config_sections()) {
    const Json& before = saved.json_[section.key];
    for (const auto& now : json_[section.key].items()) {
      const bool is_path = section.takes_paths && (now.key() == "name" || now.key() == "nodes" ||
                                                   now.key() == "schema" || now.key() == "test");
      if (is_path && has_only_moved(before[now.key()], now.value())) continue;
      compare(fmt::format("{}.{}", section.key, now.key()), before[now.key()], now.value());
      // Another choice has other keys.
      if (now.key() == "name" && before["name"] != now.value()) break;
    }
  }
  for (const char* key : {"seed", "batch_size", "fanout", "balance", "energy_weight"})
    compare(key, saved.json_[key], json_[key]);
  return changes;
}

}  // namespace gnn::pipeline
