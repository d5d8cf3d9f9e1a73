#include <fmt/core.h>
#include <gnn/pipeline/any_dataset.h>

#include "gnn/internal/base/config.h"
#include "io/internal/file.h"
#include "pipeline/src/config/config_keys.h"
#include "pipeline/src/config/run_config.h"

namespace gnn {
namespace {

/// The values as a config file would hold them.
nlohmann::json nested_values(const Settings& settings) {
  const std::vector<pipeline::Section> sections = pipeline::config_sections();
  nlohmann::json nested = nlohmann::json::object();
  for (const auto& [key, value] : settings.values) {
    const size_t dot = key.find('.');
    const std::string first = key.substr(0, dot);
    const bool is_in_section = std::ranges::count(sections, first, &pipeline::Section::key) > 0;
    nlohmann::json& place =
        is_in_section ? nested[first][dot == key.npos ? "name" : key.substr(dot + 1)] : nested[key];
    if (!place.is_null())
      throw UsageError(fmt::format("{}: '{}' is given twice", settings.origin, key));
    place = std::visit([](const auto& held) { return nlohmann::json(held); }, value);
  }
  return nested;
}

}  // namespace

void Settings::set(const ComputeOptions& compute) {
  if (compute.device) values["device"] = *compute.device;
  if (compute.precision) values["precision"] = *compute.precision;
  if (compute.amp_level) values["amp_level"] = *compute.amp_level;
  if (compute.threads) values["threads"] = int64_t{*compute.threads};
}

std::vector<std::string> names_in_section(std::string_view section) {
  for (const pipeline::Section& known : pipeline::config_sections()) {
    if (known.key != section) continue;
    std::vector<std::string> names;
    names.reserve(known.choices.size());
    for (const auto& choice : known.choices) names.push_back(choice.first);
    return names;
  }
  throw Error(fmt::format("names_in_section: there is no section '{}'", section));
}

GraphDataset load_dataset(const Settings& settings, const NoteHandler& on_note) {
  return pipeline::data_source_of(settings).load(on_note);
}

AnyDataset load_any_dataset(const Settings& settings, const NoteHandler& on_note) {
  return pipeline::data_source_of(settings).load_any(on_note);
}

std::vector<pipeline::ConfigLayer> pipeline::layers_of(const Settings& settings) {
  std::vector<ConfigLayer> layers;
  if (const std::string path = settings.file; !path.empty()) {
    layers.push_back(
        {path, detail::parse_config(path, detail::read_file(path, detail::kMaxConfigBytes))});
  }
  layers.push_back({settings.origin, nested_values(settings)});
  return layers;
}

pipeline::DataSource pipeline::data_source_of(const Settings& settings) {
  return RunConfig(layers_of(settings)).data_source();
}

}  // namespace gnn
