#include "pipeline/src/atoms/potential_file.h"

#include <gnn/potentials/painn.h>
#include <gnn/potentials/schnet.h>
#include <gnn/train/checkpoint.h>

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"
#include "pipeline/src/json_text.h"

namespace gnn::pipeline {
namespace {

constexpr int kPotentialVersion = 1;

}  // namespace

std::string json_of_potential(const PotentialSpec& spec) {
  const AtomUnits units = spec.units.canonical();
  return json_text(Json{{"version", kPotentialVersion},
                        {"model", spec.model},
                        {"hidden", spec.hidden},
                        {"layers", spec.layers},
                        {"gaussians", spec.gaussians},
                        {"cutoff", spec.cutoff},
                        {"energy_unit", units.energy},
                        {"length_unit", units.length}});
}

PotentialSpec potential_of_json(const nlohmann::json& saved) {
  GNN_CHECK(saved.at("version") == kPotentialVersion, "the potential",
            "has the format {}, and this release reads {}", json_text(saved.at("version")),
            kPotentialVersion);
  const auto text = [&](const char* key) { return saved.at(key).get<std::string>(); };
  return {text("model"),      saved.at("hidden"),
          saved.at("layers"), saved.at("gaussians"),
          saved.at("cutoff"), AtomUnits{text("energy_unit"), text("length_unit")}.canonical()};
}

std::optional<PotentialSpec> saved_potential(const std::string& path) {
  const auto place = "/model_spec/potential"_json_pointer;
  const auto config = nlohmann::json::parse(checkpoint_config(path), nullptr, false);
  if (!config.contains(place)) return {};
  try {
    return potential_of_json(config[place]);
  } catch (const std::exception& error) {
    throw Error(fmt::format("{}: its model_spec cannot be read: {}", path, error.what()));
  }
}

}  // namespace gnn::pipeline

namespace gnn {

std::unique_ptr<Potential> make_potential(const PotentialSpec& spec) {
  constexpr const char* kOp = "make_potential";
  constexpr int64_t kMaxWidth = 4096, kMaxLayers = 32;
  GNN_CHECK(spec.hidden <= kMaxWidth && spec.gaussians <= kMaxWidth && spec.layers <= kMaxLayers,
            kOp, "takes up to {} channels and Gaussians and {} layers, got {}, {} and {}",
            kMaxWidth, kMaxLayers, spec.hidden, spec.gaussians, spec.layers);
  if (spec.model == "schnet") {
    return std::make_unique<SchNet>(SchNetOptions{.hidden_channels = spec.hidden,
                                                  .num_interactions = spec.layers,
                                                  .num_gaussians = spec.gaussians,
                                                  .cutoff = spec.cutoff});
  }
  GNN_CHECK(spec.model == "painn", kOp, "the model must be painn or schnet, got {}",
            detail::excerpt(spec.model));
  return std::make_unique<PaiNN>(PaiNNOptions{.hidden_channels = spec.hidden,
                                              .num_interactions = spec.layers,
                                              .num_gaussians = spec.gaussians,
                                              .cutoff = spec.cutoff});
}

void save_potential(const std::filesystem::path& path, const Potential& model,
                    const PotentialSpec& spec) {
  GNN_CHECK(model.cutoff() == spec.cutoff, "save_potential",
            "the model's cutoff is {}, and the spec's is {}", model.cutoff(), spec.cutoff);
  make_potential(spec)->load_state_dict(model.state_dict());  // for its checks
  save_weights(
      path, model,
      fmt::format(R"({{"model_spec":{{"potential":{}}}}})", pipeline::json_of_potential(spec)));
}

bool is_potential_file(const std::filesystem::path& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent) ||
      !detail::file_start(path).starts_with(detail::kHdf5Magic)) {
    return false;
  }
  try {
    checkpoint_config(path);
  } catch (const Error&) {
    return false;  // It is another kind of HDF5 file.
  }
  return pipeline::saved_potential(path).has_value();
}

}  // namespace gnn
