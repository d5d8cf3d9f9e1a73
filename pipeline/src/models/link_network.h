#pragma once

#include "pipeline/src/models/typed_encoder.h"

namespace gnn::pipeline {

/// A model of links or ratings. A pair's score is the dot product of its two ends' rows, which
/// includes a bias for each end. For ratings it is in units of their deviation from their mean.
class LinkNetwork : public Module {
 public:
  /// In fp32 or float64.
  struct Rows {
    Tensor sources, targets;
  };

  /// `spec` must outlive it.
  LinkNetwork(const TypedSpec& spec, const Architecture& architecture);

  /// For all nodes. `links` carry the messages of the relation that is predicted.
  Rows forward(TypedInputs inputs, const EdgeIndex& links) const;
  /// For a model with no layers: the rows of these nodes alone.
  Rows forward(const TypedInputs& inputs, const Tensor& sources, const Tensor& targets) const;
  /// Scores as ratings, within the range of those of training.
  Tensor ratings(const Tensor& scores) const;

 private:
  Rows finished(const Tensor& sources, const Tensor& targets) const;

  const TypedSpec& spec_;
  const TypedEncoder& encoder_;
  /// For directed links among nodes of one type, so that a link and its reverse may differ.
  const Linear* as_target_ = nullptr;
};

/// Each edge and its reverse.
EdgeIndex both_ways(const EdgeIndex& edges);

}  // namespace gnn::pipeline
