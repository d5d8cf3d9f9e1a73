#pragma once

#include <gnn/layers/bipartite.h>
#include <gnn/layers/feature_layer.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct PointNetConvOptions {
  /// Between two sets, this joins the points that have the same number, so turn it off there.
  bool add_self_loops = true;
  Aggregation aggr = Reduce::Max;
  Flow flow = Flow::SourceToTarget;
};

/// The set abstraction of Qi et al.'s PointNet++:  x'_i = global_nn(max_j local_nn([x_j, p_j -
/// p_i])).
///
/// x: [senders, F], or undefined;  pos: [N, D], or a pair;  either network may be null.
class PointNetConv : public MessagePassing, public Callable<PointNetConv> {
 public:
  using Options = PointNetConvOptions;
  explicit PointNetConv(const FeatureLayerPtr& local_network = nullptr,
                        const FeatureLayerPtr& global_network = nullptr,
                        const Options& options = {});

  Tensor forward(const Tensor& x, const FeaturePair& pos, const EdgeIndex& edges) const;

  FeatureLayer *const local_nn, *const global_nn;

 private:
  bool adds_loops_;
};

}  // namespace gnn
