#pragma once

#include <gnn/train/checkpoint.h>

#include "cli/network.h"
#include "cli/run_config.h"

namespace gnn::cli {

/// The model that `gnn train` saved in a checkpoint, built again on the CPU, in evaluation mode.
struct SavedRun {
  /// `compute` and `settings` override the run's settings.
  SavedRun(const std::string& path, const ComputeFlags& compute, SavedWeights which,
           const nlohmann::json& settings = nlohmann::json::object());

  /// Moves and casts the model, and returns the data as it takes it.
  Batch place_with(const GraphDataset& dataset);

  RunConfig config;
  Precision precision;
  Device device;
  Network network;
};

/// The config that a checkpoint of `gnn train` holds: its settings, and its data's shape.
std::string saved_config(const RunConfig& config, const DataShape& shape);

}  // namespace gnn::cli
