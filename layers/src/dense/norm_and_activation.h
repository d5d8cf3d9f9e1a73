#pragma once

#include <gnn/layers/feature_layer.h>

namespace gnn::detail {

/// What follows a layer of an MLP or a ready-made model, in the order of `options.act_first`.
/// `norm` may be null. A tensor comes with its `batch`, and a message with none.
template <class Value, class Options, class... Batch>
Value norm_and_activation(Value h, const FeatureLayer* norm, const Options& options,
                          const Batch&... batch) {
  if (options.act_first) h = options.act(std::move(h));
  if (norm != nullptr) h = (*norm)(h, batch...);
  if (!options.act_first) h = options.act(std::move(h));
  return h;
}

}  // namespace gnn::detail
