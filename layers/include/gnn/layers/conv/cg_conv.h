#pragma once

#include <gnn/layers/batch_norm.h>
#include <gnn/layers/bipartite.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct CGConvOptions {
  /// The width of the edge features, or 0 for none.
  int64_t dim = 0;
  Aggregation aggr = Reduce::Sum;
  bool batch_norm = false;
  bool bias = true;
  Flow flow = Flow::SourceToTarget;
};

/// Xie and Grossman's crystal graph convolution. With z = [x_i, x_j, e_ji]:
///
///     x'_i = x_i + bn(sum_j sigmoid(lin_f(z)) softplus(lin_s(z)))
///
/// x: [N, channels], or a pair;  edge_attr: [E, dim];  result: as the receivers' x.
class CGConv : public MessagePassing, public Callable<CGConv> {
 public:
  using Options = CGConvOptions;
  explicit CGConv(const ChannelPair& channels, const Options& options = {});

  Tensor forward(const FeaturePair& x, const EdgeIndex& edges, const Tensor& edge_attr = {}) const;

  Linear &lin_f, &lin_s;
  BatchNorm* const bn;  ///< null without `batch_norm`

 private:
  ChannelPair channels_;
  std::optional<int64_t> edge_dim_;
};

}  // namespace gnn
