#pragma once

#include <gnn/layers/aggregation.h>
#include <gnn/layers/feature_layer.h>

namespace gnn {

// One row for each graph, from the rows of its nodes. A graph with no node gets zeros. Under
// autocast, sums and means are fp32.
//
// x: [N, ...];  batch: [N], each node's graph, or undefined for one graph;  result: [size, ...].
// Give `size` where the last graphs may be empty: its default is the largest of `batch`, plus 1.

Tensor global_add_pool(const Tensor& x, const Tensor& batch = {}, std::optional<int64_t> size = {});
Tensor global_mean_pool(const Tensor& x, const Tensor& batch = {},
                        std::optional<int64_t> size = {});
Tensor global_max_pool(const Tensor& x, const Tensor& batch = {}, std::optional<int64_t> size = {});

/// Li et al.'s attention pooling:
///
///     r_g = sum over the nodes n of g of softmax_n(gate_nn(x_n)) nn(x_n)
///
/// gate_nn gives [N, 1], or a gate for each feature of nn;  nn may be null.
class AttentionalAggregation : public AggregationModule, public Callable<AttentionalAggregation> {
 public:
  explicit AttentionalAggregation(const FeatureLayerPtr& gate_network,
                                  const FeatureLayerPtr& network = nullptr);

  /// It also gives `batch` to the networks.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  Tensor forward(const Tensor& x, const Tensor& batch = {}, std::optional<int64_t> size = {}) const;
  using Callable<AttentionalAggregation>::operator();
  /// It stores the messages.
  Tensor aggregate(const Edges& e, const Message& m) const override {
    return forward(m, e.index().target(), e.index().num_targets());
  }

  FeatureLayer& gate_nn;
  FeatureLayer* const nn;
};

}  // namespace gnn
