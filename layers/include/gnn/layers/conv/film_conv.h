#pragma once

#include <gnn/layers/activation.h>
#include <gnn/layers/bipartite.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct FiLMConvOptions {
  int64_t num_relations = 1;
  /// Makes each network from a receiver's features to [beta, gamma], of 2 * out. By default a
  /// Linear.
  std::function<FeatureLayerPtr()> nn = {};
  Activation act = "relu";
  Aggregation aggr = Reduce::Mean;
  Flow flow = Flow::SourceToTarget;
};

/// Brockschmidt's feature-wise linear modulation. With [beta, gamma] = films[r](x_i):
///
///     x'_i = sum_r mean_j act(gamma lins[r](x_j) + beta),  plus such a term for x_i itself
///
/// x: [N, in], dense or sparse, or a pair;  edge_type: integers [E], for several relations; result:
/// [N, out].
class FiLMConv : public MessagePassing, public Callable<FiLMConv> {
 public:
  using Options = FiLMConvOptions;
  FiLMConv(const ChannelPair& in_channels, int64_t out_channels, const Options& options = {});

  Tensor forward(const FeaturePair& x, const EdgeIndex& edges, const Tensor& edge_type = {}) const;

  std::vector<FeatureLayer*> lins, films;
  FeatureLayer *lin_skip = nullptr, *film_skip = nullptr;

 private:
  /// The edges between rows that stand for a node and a relation, in the same order.
  EdgeIndex by_relation(const EdgeIndex& edges, const Tensor& edge_type) const;

  ChannelPair in_channels_;
  Activation act_;
};

}  // namespace gnn
