#pragma once

#include <gnn/data/layerwise.h>
#include <gnn/nn/module.h>

namespace gnn {

/// A model as run_training and Predictor call it: it gives a row for each node.
struct NodeModel : Module {
  /// Turns the graph, or a part of it, into the model's input.
  using Embed = std::function<Data(const Data&)>;

  /// `data.x` may be sparse.
  virtual Tensor forward(const Data& data) const = 0;
  /// The rows of the seeds.
  virtual Tensor forward_sampled(const SampledBatch& batch) const {
    return forward(batch).slice(0, 0, batch.batch_size);
  }
  /// In evaluation, for a model that was trained on sampled batches. Override it to save memory
  /// with infer_layerwise.
  virtual Tensor forward_large(const Data& data, const Embed& embed,
                               const LayerwiseOptions& /*options*/) const {
    return forward(embed(data));
  }

  using Module::adopt;
};

}  // namespace gnn
