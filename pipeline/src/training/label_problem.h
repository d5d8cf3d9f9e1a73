#pragma once

#include "pipeline/src/training/problem.h"

namespace gnn::pipeline {

/// Labels of nodes or graphs, for a Network. `data` and `side` are on the device.
std::unique_ptr<Problem> label_problem(ModelSpec spec, Batch data, SideInputs side, bool balances);

}  // namespace gnn::pipeline
