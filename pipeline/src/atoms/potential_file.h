#pragma once

#include <gnn/pipeline/potential_spec.h>

#include <nlohmann/json_fwd.hpp>
#include <optional>

namespace gnn::pipeline {

std::string json_of_potential(const PotentialSpec& spec);
PotentialSpec potential_of_json(const nlohmann::json& saved);

/// The spec in a checkpoint, if its model is a potential.
std::optional<PotentialSpec> saved_potential(const std::string& path);

}  // namespace gnn::pipeline
