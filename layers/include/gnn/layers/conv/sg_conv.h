#pragma once

#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct SGConvOptions {
  /// Hops.
  int64_t K = 1;
  bool add_self_loops = true;
  bool bias = true;
  Flow flow = Flow::SourceToTarget;
  Aggregation aggr = Reduce::Sum;
};

/// Wu et al.'s simple graph convolution:  X' = lin((D^-1/2 (A + I) D^-1/2)^K X).
///
/// x: [N, in], dense or sparse;  edge_weight: [E], optional;  result: [N, out].
class SGConv : public MessagePassing, public Callable<SGConv> {
 public:
  using Options = SGConvOptions;
  SGConv(int64_t in_channels, int64_t out_channels, const Options& options = {});

  Tensor forward(const Features& x, const EdgeIndex& edges, const Tensor& edge_weight = {}) const;

  Linear& lin;

 private:
  Options options_;
};

}  // namespace gnn
