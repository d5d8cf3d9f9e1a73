#pragma once

#include <gnn/layers/message_passing.h>

namespace gnn {

struct LGConvOptions {
  /// Otherwise the edges' weights are taken as they are.
  bool normalize = true;
  Aggregation aggr = Reduce::Sum;
};

/// LightGCN's layer, with no parameter and no self-loop:  x'_i = sum_j w_ji x_j / sqrt(d_i d_j).
///
/// x: [N, F];  edge_weight: [E], optional;  result: [N, F].
class LGConv : public MessagePassing, public Callable<LGConv> {
 public:
  using Options = LGConvOptions;
  explicit LGConv(const Options& options = {});

  Tensor forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_weight = {}) const;

 private:
  bool normalize_;
};

}  // namespace gnn
