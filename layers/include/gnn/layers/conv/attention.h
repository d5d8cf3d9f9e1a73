#pragma once

// What GATConv, GATv2Conv and TransformerConv share.

#include <gnn/layers/bipartite.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

#include <variant>

namespace gnn {

/// The features of added loops: a number, or a reduction over the edges that point to the node.
class FillValue {
 public:
  FillValue(Reduce reduce) : choice_(reduce) {}
  FillValue(double number) : choice_(number) {}
  FillValue(int number) : choice_(static_cast<double>(number)) {}
  /// "mean", "sum", "max", "min" or "mul".
  FillValue(const char* name);

  const std::variant<Reduce, double>& choice() const { return choice_; }

 private:
  std::variant<Reduce, double> choice_;
};

struct GATOptions {
  int64_t heads = 1;
  /// Concatenates the heads; otherwise it averages them.
  bool concat = true;
  double negative_slope = 0.2;
  /// Of the attention weights.
  double dropout = 0;
  /// Replaces the graph's loops by one for each node.
  bool add_self_loops = true;
  std::optional<int64_t> edge_dim = {};
  FillValue fill_value = Reduce::Mean;
  bool bias = true;
  /// For GATv2Conv alone: one Linear serves senders and receivers.
  bool share_weights = false;
  /// Adds res(x_i) to the result.
  bool residual = false;
  Aggregation aggr = Reduce::Sum;
  Flow flow = Flow::SourceToTarget;
};

/// The base of GATConv and GATv2Conv:  x'_i = sum_j softmax_j(score_ij) h_j + b,  for each head.
///
/// x: [N, in], dense or sparse, or a pair;  edge_attr: [E, edge_dim], optional;
/// result: [N, heads * out], or [N, out] without `concat`.
class GraphAttention : public MessagePassing, public Callable<GraphAttention> {
 public:
  using Options = GATOptions;

  Tensor forward(const FeaturePair& x, const EdgeIndex& edges, const Tensor& edge_attr = {}) const;
  /// As in PyG, the weights are those after dropout.
  Attended forward_with_attention(const FeaturePair& x, const EdgeIndex& edges,
                                  const Tensor& edge_attr = {}) const;

  const Options& options() const { return options_; }

 protected:
  GraphAttention(const char* name, const ChannelPair& in_channels, int64_t out_channels,
                 const Options& options);

  /// The values and the terms of the scores.
  virtual AttentionTerms operands(const Edges& e, const FeaturePair& x,
                                  const Tensor& edge_attr) const = 0;

 private:
  Attended run(const FeaturePair& x, const EdgeIndex& edges, const Tensor& edge_attr,
               bool with_weights) const;

  const char* name_;
  ChannelPair in_channels_;
  Options options_;

 public:
  Linear* const lin_edge;  ///< null without `edge_dim`
  Linear* const res;       ///< null without `residual`
  const Parameter bias;    ///< undefined without `bias`
};

}  // namespace gnn
