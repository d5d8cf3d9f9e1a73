#pragma once

#include <gnn/layers/bipartite.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct GraphConvOptions {
  Aggregation aggr = Reduce::Sum;
  bool bias = true;
  Flow flow = Flow::SourceToTarget;
};

/// Morris et al.'s convolution:  x'_i = lin_rel(aggr_j w_ji x_j) + lin_root(x_i).
///
/// x: [N, in], or a pair; it may be sparse with a sum or a mean;  edge_weight: [E], optional;
/// result: [N, out].
class GraphConv : public MessagePassing, public Callable<GraphConv> {
 public:
  using Options = GraphConvOptions;
  GraphConv(const ChannelPair& in_channels, int64_t out_channels, const Options& options = {});

  Tensor forward(const FeaturePair& x, const EdgeIndex& edges,
                 const Tensor& edge_weight = {}) const;

  Linear& lin_rel;
  Linear& lin_root;
};

}  // namespace gnn
