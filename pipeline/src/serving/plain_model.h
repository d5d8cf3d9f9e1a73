#pragma once

// A model that takes the features as they are: one of make_model's, or a registered one.

#include "pipeline/src/serving/served_model.h"

namespace gnn::pipeline {

std::unique_ptr<ServedModel> plain_model_of_files(const std::string& model_json,
                                                  const std::string& weights,
                                                  const PredictorOptions& options);
/// `config` is the checkpoint's.
std::unique_ptr<ServedModel> plain_model_of_checkpoint(const std::string& path,
                                                       const std::string& config,
                                                       const PredictorOptions& options);

}  // namespace gnn::pipeline
