#pragma once

#include <gnn/layers/bipartite.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct NNConvOptions {
  Aggregation aggr = Reduce::Sum;
  bool root_weight = true;
  bool bias = true;
  Flow flow = Flow::SourceToTarget;
};

/// Gilmer et al.'s edge network, in which each edge has its own matrix:
///
///     x'_i = lin(x_i) + sum_j x_j nn(e_ji) + b
///
/// x: [N, in], or a pair;  edge_attr: [E, D];  nn gives in * out features;  result: [N, out].
class NNConv : public MessagePassing, public Callable<NNConv> {
 public:
  using Options = NNConvOptions;
  NNConv(const ChannelPair& in_channels, int64_t out_channels, const FeatureLayerPtr& network,
         const Options& options = {});

  Tensor forward(const FeaturePair& x, const EdgeIndex& edges, const Tensor& edge_attr) const;

  FeatureLayer& nn;
  Linear* const lin;  ///< null without `root_weight`
  const Parameter bias;

 private:
  ChannelPair in_channels_;
  int64_t out_channels_;
};

}  // namespace gnn
