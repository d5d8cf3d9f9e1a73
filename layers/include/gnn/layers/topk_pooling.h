#pragma once

#include <gnn/layers/activation.h>
#include <gnn/nn/module.h>
#include <gnn/sparse/edge_index.h>

namespace gnn {

struct TopKPoolingOptions {
  /// The share of each graph's nodes to keep, rounded up. From 1 on it is their number, as in PyG.
  double ratio = 0.5;
  /// In place of `ratio`: scores are a softmax over each graph, and those above this are kept, or
  /// else the best.
  std::optional<double> min_score = {};
  double multiplier = 1;
  Activation nonlinearity = "tanh";
};

struct Pooled {
  Tensor x;
  EdgeIndex edge_index;  ///< the edges between kept nodes, renumbered
  Tensor edge_attr;      ///< undefined if none was given
  Tensor batch;
  Tensor perm;   ///< the kept nodes' old numbers
  Tensor score;  ///< fp32, of the kept nodes
};

/// Gao and Ji's pooling, which keeps each graph's best nodes:
///
///     score = tanh(x · weight / |weight|);    x' = multiplier * (x * score)[perm]
///
/// x: [N, in];  `attn`, if given, is scored in place of x. Of equal scores the lower node wins.
/// Nodes are chosen on their device. The result's size depends on the values, so a step that holds
/// this layer is not captured as a CUDA graph.
class TopKPooling : public Module {
 public:
  using Options = TopKPoolingOptions;
  explicit TopKPooling(int64_t in_channels, const Options& options = {})
      : TopKPooling("TopKPooling", in_channels, options) {}

  Pooled forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_attr = {},
                 const Tensor& batch = {}, const Tensor& attn = {}) const;
  Pooled operator()(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_attr = {},
                    const Tensor& batch = {}, const Tensor& attn = {}) const {
    return forward(x, edges, edge_attr, batch, attn);
  }

  const Parameter weight;  ///< [1, in], named "select.weight"

 protected:
  TopKPooling(std::string_view op, int64_t in_channels, const Options& options);
  /// What `weight` scores: [N, in].
  virtual Tensor scored(const Tensor& attn, const EdgeIndex& /*edges*/) const { return attn; }

 private:
  std::string_view op_;
  Options options_;
};

}  // namespace gnn
