#pragma once

#include "pipeline/src/training/problem.h"

namespace gnn::pipeline {

/// Labels of nodes or graphs, for a Network. `data` and `side` are on the device.
std::unique_ptr<Problem> label_problem(ModelSpec spec, Batch data, SideInputs side, bool balances);

/// With labels and a split; those of the saved run, if there is one.
GraphDataset load_training_data(DataSource& source, const SavedRun* saved,
                                const NoteHandler& on_note);

/// Throws if the model only predicts links.
void require_model_of_labels(const RunConfig& given);

}  // namespace gnn::pipeline
