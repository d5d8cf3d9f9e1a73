#pragma once

#include <gnn/layers/message_passing.h>
#include <gnn/layers/recurrent.h>

namespace gnn {

struct GatedGraphConvOptions {
  Aggregation aggr = Reduce::Sum;
  bool bias = true;
  Flow flow = Flow::SourceToTarget;
};

/// Li et al.'s gated graph network. From x padded with zeros, each layer l gives
///
///     h_i = GRU(sum_j w_ji h_j weight[l], h_i)
///
/// x: [N, at most out];  edge_weight: [E], optional;  result: [N, out].
class GatedGraphConv : public MessagePassing, public Callable<GatedGraphConv> {
 public:
  using Options = GatedGraphConvOptions;
  GatedGraphConv(int64_t out_channels, int64_t num_layers, const Options& options = {});

  Tensor forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_weight = {}) const;

  GRUCell& rnn;
  const Parameter weight;  ///< [num_layers, out, out]
};

}  // namespace gnn
