#pragma once

#include "pipeline/src/saved/saved_run.h"
#include "pipeline/src/serving/served_model.h"

namespace gnn::pipeline {

/// The model of a saved run on related tables, links or triples.
std::unique_ptr<ServedModel> typed_model(SavedRun saved, const PredictorOptions& options);

}  // namespace gnn::pipeline
