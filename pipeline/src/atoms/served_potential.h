#pragma once

#include "pipeline/src/serving/served_model.h"

namespace gnn::pipeline {

// These take a file for which is_potential_file holds.

std::unique_ptr<ServedModel> served_potential(const std::string& path,
                                              const PredictorOptions& options);
Evaluation evaluate_potential(const std::string& path, const Settings& settings,
                              const PredictorOptions& options);

/// What Predictor::predict_to_file does with a potential.
WrittenPredictions predict_xyz_file(const ServedModel& model, const Settings& settings,
                                    const std::filesystem::path& out);

}  // namespace gnn::pipeline
