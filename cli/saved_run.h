#pragma once

#include <gnn/train/checkpoint.h>

#include "cli/network.h"
#include "cli/run_config.h"

namespace gnn::cli {

/// What a checkpoint of `gnn train` says of its run, apart from the weights.
struct SavedRun {
  static SavedRun read(const std::string& path);
  /// The text that read() takes from a checkpoint's config.
  static std::string text_of(const RunConfig& config, const ModelSpec& spec);

  enum class Use { Scoring, Predicting };
  /// The run's data, or that which `flags` name, to be read as the run's was.
  DataSource data_source(const nlohmann::json& flags, Use use) const;

  std::string path;
  ConfigLayer settings;
  ModelSpec spec;
};

/// The model of a saved run, built again on the CPU, in evaluation mode.
struct SavedModel {
  /// `compute` overrides the run's settings.
  SavedModel(const SavedRun& run, const ComputeFlags& compute, SavedWeights which);

  /// Moves and casts the model, and returns the data as it takes it.
  Batch place_with(const GraphDataset& dataset);

  const ModelSpec& spec;
  RunConfig config;
  Precision precision;
  Device device;
  Network network;
};

}  // namespace gnn::cli
