#pragma once

#include <gnn/train/fit.h>

#include "pipeline/src/config/run_config.h"
#include "pipeline/src/models/network.h"

namespace gnn::pipeline {

/// Throws unless there are labels, and rows to train, validate and test on.
void require_labels_and_split(const GraphDataset& dataset, const DataSource& source);

/// The settings that suit this data, to stand below all that the user gives.
ConfigLayer defaults_for(const GraphDataset& dataset, const RunConfig& given);

/// Tells the user what stands in for features, and what the model leaves out.
void explain_inputs(const GraphDataset& dataset, const ModelSpec& spec, const NoteHandler& on_note);

/// On the device: sparse edge features, and as a sharded table this rank's part of the nodes'.
SideInputs side_inputs(const ModelSpec& spec, const EncodedGraph& encoded, Device device,
                       const Precision& precision);

/// A plan with the steps of an epoch: the whole graph, sampled batches, or batches of graphs.
/// `network`, `data` and `side` must outlive it.
FitPlan steps_for(const Network& network, const Batch& data, const SideInputs& side,
                  const RunConfig& config, const Tensor& class_weights);

}  // namespace gnn::pipeline
