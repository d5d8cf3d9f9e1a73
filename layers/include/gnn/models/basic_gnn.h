#pragma once

#include <gnn/layers/activation.h>
#include <gnn/layers/graph_layer.h>
#include <gnn/layers/jumping_knowledge.h>
#include <gnn/layers/norm.h>

namespace gnn::models {

/// The first three must be given.
struct BasicGNNOptions {
  int64_t in_channels = 0;
  int64_t hidden_channels = 0;
  int64_t num_layers = 0;
  /// By default `hidden_channels`.
  std::optional<int64_t> out_channels = {};
  double dropout = 0;
  Activation act = "relu";
  /// Puts the activation before the norm.
  bool act_first = false;
  Norm norm = {};
  /// "last", "cat", "max" or "lstm": combines the layers' outputs, and adds a last Linear, "lin".
  std::optional<std::string> jk = {};
};

/// What a model may take besides node features and edges.
struct GraphInputs {
  Tensor edge_weight = {};  ///< [E], for GCN
  Tensor edge_attr = {};    ///< [E, edge_dim], for GAT
  Tensor batch = {};        ///< [N], for the norms
};

/// The base of the ready-made models:  x = dropout(act(norm(conv(x, edges)))),  for each layer.
/// Without `jk`, the last layer is the convolution alone.
///
/// x: [N, in_channels];  result: [N, out_channels].
class BasicGNN : public Module {
 public:
  Tensor forward(const Features& x, const EdgeIndex& edges, const GraphInputs& inputs = {}) const;
  Tensor operator()(const Features& x, const EdgeIndex& edges,
                    const GraphInputs& inputs = {}) const {
    return forward(x, edges, inputs);
  }

  const BasicGNNOptions& options() const { return options_; }
  int64_t out_channels() const { return options_.out_channels.value_or(options_.hidden_channels); }

 protected:
  enum class EdgeValues { None, Weights, Features };
  /// `is_output` is true of a layer whose result has `out_channels` and is the model's.
  using MakeConv = std::function<GraphLayer(int64_t in, int64_t out, bool is_output)>;
  BasicGNN(std::string name, const BasicGNNOptions& options, EdgeValues takes,
           const MakeConv& make_conv);

 private:
  std::string name_;
  BasicGNNOptions options_;
  EdgeValues takes_;
  std::vector<GraphLayer> convs_;
  std::vector<const FeatureLayer*> norms_;
  const JumpingKnowledge* jk_ = nullptr;
  const Linear* lin_ = nullptr;
};

}  // namespace gnn::models
