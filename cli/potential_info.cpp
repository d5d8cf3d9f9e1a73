#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/json_output.h"

namespace gnn::cli {

void potential_info(const std::string& path, bool as_json) {
  const Predictor predictor(path, {.compute = {.device = "cpu"}});
  const PotentialSpec& spec = predictor.potential_spec();
  Json elements = Json::array(), offsets = Json::array();
  for (const auto& [z, offset] : predictor.potential().offsets()) {
    elements.push_back(element_symbol(z));
    offsets.push_back(offset);
  }
  int64_t parameters = 0;
  for (const Parameter& parameter : predictor.module().parameters())
    parameters += parameter.data().numel();
  const Json facts = {{"model", spec.model},
                      {"hidden", spec.hidden},
                      {"layers", spec.layers},
                      {"gaussians", spec.gaussians},
                      {"cutoff", spec.cutoff},
                      {"energy_unit", spec.units.energy},
                      {"length_unit", spec.units.length},
                      {"elements", elements},
                      {"offsets", offsets},
                      {"parameters", parameters},
                      {"precision", to_string(predictor.precision())}};
  if (as_json) return fmt::print("{}\n", json_text(facts));
  for (const auto& fact : facts.items()) {
    std::string text;
    // A single value iterates as a list of one.
    for (const Json& part : fact.value())
      text += ' ' + (part.is_string() ? part.get<std::string>() : part.dump());
    fmt::print("{:<12}{}\n", fact.key(), text.empty() ? " any" : text);
  }
}

}  // namespace gnn::cli
