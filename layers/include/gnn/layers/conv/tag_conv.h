#pragma once

#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct TAGConvOptions {
  /// Hops.
  int64_t K = 3;
  bool bias = true;
  /// Otherwise the edges' weights are taken as they are.
  bool normalize = true;
  Aggregation aggr = Reduce::Sum;
  Flow flow = Flow::SourceToTarget;
};

/// Du et al.'s topology adaptive convolution:  X' = sum_k lins[k]((D^-1/2 A D^-1/2)^k X) + b.
///
/// x: [N, in], dense or sparse;  edge_weight: [E], optional;  result: [N, out].
class TAGConv : public MessagePassing, public Callable<TAGConv> {
 public:
  using Options = TAGConvOptions;
  TAGConv(int64_t in_channels, int64_t out_channels, const Options& options = {});

  Tensor forward(const Features& x, const EdgeIndex& edges, const Tensor& edge_weight = {}) const;

  std::vector<Linear*> lins;  ///< K + 1
  Parameter bias;

 private:
  bool normalize_;
};

}  // namespace gnn
