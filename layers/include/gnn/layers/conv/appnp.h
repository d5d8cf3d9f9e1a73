#pragma once

#include <gnn/layers/message_passing.h>

namespace gnn {

struct APPNPOptions {
  /// Of the edges, drawn anew for each hop.
  double dropout = 0;
  /// It applies only with `normalize`.
  bool add_self_loops = true;
  bool normalize = true;
  Flow flow = Flow::SourceToTarget;
  Aggregation aggr = Reduce::Sum;
};

/// Gasteiger, Bojchevski and Günnemann's personalised PageRank, which has no parameters:
///
///     X_k = (1 - alpha) D^-1/2 (A + I) D^-1/2 X_k-1 + alpha X_0
///
/// x: [N, F];  edge_weight: [E], optional;  result: [N, F].
class APPNP : public MessagePassing, public Callable<APPNP> {
 public:
  using Options = APPNPOptions;
  /// `hops` is PyG's K.
  APPNP(int64_t hops, double alpha, const Options& options = {});

  Tensor forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_weight = {}) const;

 private:
  int64_t hops_;
  double alpha_;
  Options options_;
};

}  // namespace gnn
