#pragma once

#include <gnn/layers/bipartite.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct PointTransformerConvOptions {
  /// From an offset to `out` features. By default a Linear, for three coordinates.
  FeatureLayerPtr pos_nn = nullptr;
  /// From `out` features to as many scores, or to one. By default none.
  FeatureLayerPtr attn_nn = nullptr;
  /// Between two sets, this joins the points that have the same number, so turn it off there.
  bool add_self_loops = true;
  Aggregation aggr = Reduce::Sum;
  Flow flow = Flow::SourceToTarget;
};

/// Zhao et al.'s point transformer, with a weight for each feature. With d = pos_nn(p_i - p_j):
///
///     x'_i = sum_j softmax_j(attn_nn(lin_dst(x_i) - lin_src(x_j) + d)) (lin(x_j) + d)
///
/// x: [N, in] and pos: [N, D], or pairs;  result: [N, out]. It stores the weights, [E, out].
class PointTransformerConv : public MessagePassing, public Callable<PointTransformerConv> {
 public:
  using Options = PointTransformerConvOptions;
  PointTransformerConv(const ChannelPair& in_channels, int64_t out_channels,
                       const Options& options = {});

  Tensor forward(const FeaturePair& x, const FeaturePair& pos, const EdgeIndex& edges) const;

  FeatureLayer& pos_nn;
  FeatureLayer* const attn_nn;
  Linear &lin, &lin_src, &lin_dst;

 private:
  bool adds_loops_;
};

}  // namespace gnn
