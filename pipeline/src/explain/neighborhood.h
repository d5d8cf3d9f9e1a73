#pragma once

#include <gnn/pipeline/explain_node.h>

#include "pipeline/src/serving/trained_model.h"

namespace gnn::pipeline {

/// The part of a graph that one node's result depends on, as a network takes it.
struct Neighborhood {
  /// `whole` has the outputs of all nodes, against which the part is checked.
  static Neighborhood of(const TrainedModel& model, const Data& data, const SideInputs& side,
                         int64_t node, const Tensor& whole);

  /// The explained node's: [1, outputs], in fp32 or float64.
  Tensor output() const;
  /// With only the edges of a bool mask.
  Neighborhood with_edges(const Tensor& mask) const;

  const Network* network;
  Data data;
  SideInputs side;
  /// Each node's number in the whole graph, and the explained one's in this part.
  std::vector<int64_t> nodes;
  int64_t node;
};

/// `score` turns the node's output into the [1, 1] that is explained.
std::vector<NodeExplanation::Column> rank_columns(
    const Neighborhood& part, const FeatureEncoder& encoder, const GraphDataset& dataset,
    const std::function<Tensor(const Tensor&)>& score);

}  // namespace gnn::pipeline
