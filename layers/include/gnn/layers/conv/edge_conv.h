#pragma once

#include <gnn/layers/bipartite.h>
#include <gnn/layers/feature_layer.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct EdgeConvOptions {
  Aggregation aggr = Reduce::Max;
  Flow flow = Flow::SourceToTarget;
};

/// Wang et al.'s edge convolution:  x'_i = max_j nn([x_i, x_j - x_i]).
///
/// x: [N, in], or a pair;  nn takes 2 * in features;  result: [N, out of nn].
/// It stores x_j - x_i for each edge, so that near points keep their difference anywhere.
class EdgeConv : public MessagePassing, public Callable<EdgeConv> {
 public:
  using Options = EdgeConvOptions;
  explicit EdgeConv(const FeatureLayerPtr& network, const Options& options = {});

  Tensor forward(const FeaturePair& x, const EdgeIndex& edges) const;

  FeatureLayer& nn;
};

}  // namespace gnn
