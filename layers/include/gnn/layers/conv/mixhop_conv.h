#pragma once

#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct MixHopConvOptions {
  std::vector<int64_t> powers = {0, 1, 2};
  bool add_self_loops = true;
  bool bias = true;
  Aggregation aggr = Reduce::Sum;
  Flow flow = Flow::SourceToTarget;
};

/// Abu-El-Haija et al.'s mix of hops: lins[p]((D^-1/2 (A + I) D^-1/2)^p X) for each of the powers
/// p, side by side, plus b.
///
/// x: [N, in], dense or sparse;  edge_weight: [E], optional;  result: [N, powers * out].
class MixHopConv : public MessagePassing, public Callable<MixHopConv> {
 public:
  using Options = MixHopConvOptions;
  MixHopConv(int64_t in_channels, int64_t out_channels, const Options& options = {});

  Tensor forward(const Features& x, const EdgeIndex& edges, const Tensor& edge_weight = {}) const;

  std::vector<Linear*> lins;  ///< in the order of `powers`
  Parameter bias;

 private:
  Options options_;
};

}  // namespace gnn
