#pragma once

#include <gnn/layers/message_passing.h>

namespace gnn {

struct AGNNConvOptions {
  /// Whether beta is trained.
  bool requires_grad = true;
  bool add_self_loops = true;
  Aggregation aggr = Reduce::Sum;
  Flow flow = Flow::SourceToTarget;
};

/// Thekumparampil et al.'s attention:  x'_i = sum_j softmax_j(beta cos(x_i, x_j)) x_j.
///
/// x and the result: [N, F].
class AGNNConv : public MessagePassing, public Callable<AGNNConv> {
 public:
  using Options = AGNNConvOptions;
  explicit AGNNConv(const Options& options = {});

  Tensor forward(const Tensor& x, const EdgeIndex& edges) const;
  /// [1]: a parameter with `requires_grad`, and else a buffer.
  Tensor beta() const { return fixed_beta_ != nullptr ? *fixed_beta_ : trained_beta_.data(); }

 private:
  bool adds_loops_;
  Parameter trained_beta_;
  const Tensor* fixed_beta_ = nullptr;
};

}  // namespace gnn
