#pragma once

#include <gnn/layers/conv/edge_conv.h>

namespace gnn {

struct DynamicEdgeConvOptions {
  Aggregation aggr = Reduce::Max;
};

/// Wang et al.'s DGCNN: EdgeConv over each node's `k` nearest by their features, itself among them.
///
/// x: [N, in], or a pair;  batch: [N], ascending, optional, and for a pair one for each side;
/// result: [N, out of nn].
class DynamicEdgeConv : public EdgeConv {
 public:
  using Options = DynamicEdgeConvOptions;
  DynamicEdgeConv(const FeatureLayerPtr& network, int64_t k, const Options& options = {});

  Tensor forward(const FeaturePair& x, const Tensor& batch = {},
                 const Tensor& batch_of_receivers = {}) const;
  Tensor operator()(const FeaturePair& x, const Tensor& batch = {},
                    const Tensor& batch_of_receivers = {}) const {
    return forward(x, batch, batch_of_receivers);
  }

 private:
  int64_t k_;
};

}  // namespace gnn
