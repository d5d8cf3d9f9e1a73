#pragma once

#include <gnn/layers/multihead_attention.h>
#include <gnn/layers/norm.h>
#include <gnn/layers/sequential.h>

namespace gnn {

struct GPSConvOptions {
  int64_t heads = 1;
  double dropout = 0;
  Activation act = "relu";
  Norm norm = "batch_norm";
  /// Of the attention weights.
  double attn_dropout = 0;
};

/// The graph transformer of Rampášek et al.: a local layer, and attention among all nodes of a
/// graph.
///
///     h = norm1(x + conv(x)) + norm2(x + attn(x)),    x' = norm3(h + mlp(h))
///
/// x and the result: [N, channels];  batch: [N], or undefined for one graph;  `edge_values` go to
/// `conv`, which may be `std::nullopt`. It stores [graphs, heads, M, M] weights, for the largest
/// graph's M nodes.
class GPSConv : public Module, public Callable<GPSConv> {
 public:
  using Options = GPSConvOptions;
  GPSConv(int64_t channels, std::optional<GraphLayer> layer, const Options& options = {});

  Tensor forward(const Tensor& x, const EdgeIndex& edges, const Tensor& batch = {},
                 const Tensor& edge_values = {}) const;

  const std::optional<GraphLayer> conv;
  MultiheadAttention& attn;
  Sequential& mlp;

 private:
  Tensor attended(const Tensor& x, const Tensor& batch) const;

  int64_t channels_;
  double dropout_;
  /// Three, or none.
  std::vector<const FeatureLayer*> norms_;
};

}  // namespace gnn
