#pragma once

#include <gnn/train/fit.h>

#include "cli/network.h"
#include "cli/run_config.h"

namespace gnn::cli {

/// Throws unless there are labels, and rows to train, validate and test on.
void require_labels_and_split(const GraphDataset& dataset, const DataSource& source);

/// The settings that suit this data, to stand below all that the user gives.
ConfigLayer defaults_for(const DataShape& shape, const RunConfig& given);

/// Tells the user what stands in for features, and what the model leaves out.
void explain_inputs(const GraphDataset& dataset, const DataShape& shape, const RunConfig& config);

/// The prepared features as a sharded table, if the dataset has just this rank's part of them.
Parameter sharded_features(const GraphDataset& dataset, const DataShape& shape, Device device,
                           const Precision& precision);

/// A plan with the steps of an epoch: the whole graph, sampled batches, or batches of graphs.
/// `network` and `data` must outlive it.
FitPlan steps_for(const Network& network, const Batch& data, const RunConfig& config);

}  // namespace gnn::cli
