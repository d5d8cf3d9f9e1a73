#pragma once

#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

#include <optional>

namespace gnn {

struct GCNConvOptions {
  /// New self-loops weigh 2, not 1.
  bool improved = false;
  /// By default the same as `normalize`, which it needs.
  std::optional<bool> add_self_loops = {};
  bool normalize = true;
  bool bias = true;
  Aggregation aggr = Reduce::Sum;
  Flow flow = Flow::SourceToTarget;
  /// With false, `improved` holds only where there are edge weights, as in PyG.
  bool improves_unweighted = true;
};

/// Kipf and Welling's graph convolution:  X' = D^-1/2 (A + I) D^-1/2 X Wᵀ + b.
///
/// x: [N, in], dense or sparse;  edge_weight: [E], optional;  result: [N, out].
/// PyG's `cached` is not needed: the normalisation is kept with each graph, not with the layer.
class GCNConv : public MessagePassing, public Callable<GCNConv> {
 public:
  using Options = GCNConvOptions;
  GCNConv(int64_t in_channels, int64_t out_channels, const Options& options = {});

  Tensor forward(const Features& x, const EdgeIndex& edges, const Tensor& edge_weight = {}) const;

  Linear& lin;
  const Parameter bias;  ///< [out], or undefined

 private:
  GCNConvOptions options_;
};

}  // namespace gnn
