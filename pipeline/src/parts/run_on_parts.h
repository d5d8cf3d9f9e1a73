#pragma once

#include "pipeline/src/training/problem.h"

namespace gnn::pipeline {

/// Whether there are several ranks, and they are to divide the graph. Throws if they cannot.
bool trains_on_parts(const DataSource& source, const TrainingOptions& options, bool is_typed);

/// As prepare_graph_run, for a folder of parts, or for a graph that is cut here.
PreparedRun prepare_run_on_parts(DataSource source, std::vector<ConfigLayer> layers,
                                 const SavedRun* saved, const Workplace& workplace);

}  // namespace gnn::pipeline
