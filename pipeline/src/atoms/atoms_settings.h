#pragma once

#include <gnn/pipeline/potential_spec.h>

#include "pipeline/src/config/run_config.h"

namespace gnn::pipeline {

/// Throws a UsageError that names the first setting which only a run on atoms takes.
void refuse_settings_of_atoms(const RunConfig& given);

/// The settings of a run on atoms, over the defaults that suit it. Throws a UsageError that names
/// the first one which it cannot honour.
RunConfig config_for_atoms(std::vector<ConfigLayer> layers);
PotentialSpec potential_of_config(const RunConfig& config);

/// The XYZ file that `settings` name for a saved model, or else `fallback`, unless that is empty.
/// Any other setting of the data is refused.
std::string xyz_file_for(const Settings& settings, const std::string& fallback);

}  // namespace gnn::pipeline
