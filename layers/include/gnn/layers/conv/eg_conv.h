#pragma once

#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct EGConvOptions {
  /// Of "symnorm", "sum", "mean", "min", "max", "var" and "std".
  std::vector<std::string> aggregators = {"symnorm"};
  int64_t num_heads = 8;
  int64_t num_bases = 4;
  bool add_self_loops = true;
  bool bias = true;
  Flow flow = Flow::SourceToTarget;
};

/// Tailor et al.'s efficient graph convolution. With w_i = comb_lin(x_i), head h of x'_i is
///
///     the sum over the aggregators a and the bases b of  w_i[h, a, b] a_j(bases_lin(x_j)[b])
///
/// "symnorm" is GCN's weighted sum.  x: [N, in], dense or sparse;  result: [N, out].
class EGConv : public MessagePassing, public Callable<EGConv> {
 public:
  using Options = EGConvOptions;
  EGConv(int64_t in_channels, int64_t out_channels, const Options& options = {});

  Tensor forward(const Features& x, const EdgeIndex& edges) const;

  Linear &bases_lin, &comb_lin;
  const Parameter bias;

 private:
  /// None for "symnorm".
  std::vector<std::optional<Aggregation::Kind>> aggregators_;
  Options options_;
};

}  // namespace gnn
