#pragma once

#include "pipeline/src/config/run_config.h"
#include "pipeline/src/saved/model_spec.h"

namespace gnn::pipeline {

/// What a checkpoint of `gnn train` says of its run, apart from the weights.
struct SavedRun {
  static SavedRun read(const std::string& path);
  /// The text that read() takes from a checkpoint's config.
  static std::string text_of(const RunConfig& config, const ModelSpec& spec);

  enum class Use { Scoring, Predicting };
  /// The run's data, or that which `given` name, to be read as the run's was.
  DataSource data_source(const Settings& given, Use use) const;
  /// For a typed run: makes the source read its files as the run's were. Throws if it holds another
  /// kind of data.
  void read_alike(DataSource& source) const;
  /// The run's precision, unless `given` has another.
  ComputeOptions compute(const ComputeOptions& given) const;

  std::string path;
  ConfigLayer settings;
  ModelSpec spec;
};

}  // namespace gnn::pipeline
