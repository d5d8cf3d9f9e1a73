#include "cli/xyz_info.h"

#include <fmt/format.h>
#include <gnn/data/elements.h>
#include <gnn/datasets/xyz_summary.h>

#include <cmath>

#include "cli/json_output.h"

namespace gnn::cli {

void xyz_info(const std::string& path, const Flags& flags) {
  std::optional<double> cutoff;
  for (const auto& [key, value] : flags.settings.values) {
    if (key == "data.cutoff") {
      cutoff = std::get<double>(value);
    } else if (key != "data.name") {
      throw UsageError(
          fmt::format("{} holds atoms, and of the flags for data only --cutoff applies", path));
    }
  }
  if (cutoff && (*cutoff <= 0 || !std::isfinite(*cutoff)))
    throw UsageError(fmt::format("--cutoff must be a positive number, got {}", *cutoff));
  const XyzSummary summary = summarize_xyz(path, cutoff);
  Json facts = {{"graphs", summary.frames},
                {"nodes", summary.atoms},
                {"edges", summary.pairs},
                {"cutoff", cutoff ? Json(*cutoff) : Json()},
                {"isolated_nodes", summary.isolated_atoms},
                {"self_loops", summary.own_images},
                {"periodic_graphs", summary.periodic_frames},
                {"elements", Json::object()},
                {"frames_with", summary.frames_with}};
  for (const auto& [number, atoms] : summary.elements)
    facts["elements"][std::string(element_symbol(number))] = atoms;
  if (flags.json) return fmt::print("{}\n", json_text(facts));
  if (!cutoff) {
    facts["cutoff"] = "none; --cutoff counts the pairs of atoms as edges";
    facts.erase("isolated_nodes");
    facts.erase("self_loops");
  }
  for (const auto& fact : facts.items()) {
    const Json& value = fact.value();
    std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (value.is_object()) {
      text = value.empty() ? "none" : "";
      for (const auto& count : value.items())
        text +=
            fmt::format("{}{}: {}", text.empty() ? "" : ", ", count.key(), count.value().dump());
    }
    fmt::print("{:<19}{}\n", fact.key(), text);
  }
}

}  // namespace gnn::cli
