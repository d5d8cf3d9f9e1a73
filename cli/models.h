#pragma once

#include <gnn/data/neighbor_loader.h>
#include <gnn/layers/activation.h>
#include <gnn/layers/graph_layer.h>

#include <array>
#include <map>

#include "cli/architecture.h"

// The models of `gnn train`, which the benchmarks share.
namespace gnn::cli {

/// Gives a row for each node.
struct NodeModel : Module {
  using Embed = std::function<Data(const Data&)>;

  virtual Tensor forward(const Data& data) const = 0;
  /// The rows of the seeds.
  virtual Tensor forward_sampled(const SampledBatch& batch) const {
    return forward(batch).slice(0, 0, batch.batch_size);
  }
  /// In evaluation, for a graph that is large enough to be sampled. `embed` turns the graph, or a
  /// part of it, into the model's input.
  virtual Tensor forward_large(const Data& data, const Embed& embed) const {
    return forward(embed(data));
  }

  using Module::adopt;
};

/// Graph layers, with an activation and dropout between them.
struct Stack : NodeModel {
  Stack(std::vector<GraphLayer> layers, Activation between, double p);
  Tensor forward(const Data& data) const override;

  /// What layer `i` takes, given what the one before it gave.
  Features input_of(size_t i, Features h) const;

  std::vector<GraphLayer> convs;
  Activation activation;
  double dropout_rate;
  bool drops_input = true;
  bool takes_edge_weights = false;
};

/// `widths` has the input's, and then that of each layer's result.
std::unique_ptr<Stack> gcn_stack(const std::vector<int64_t>& widths);
std::unique_ptr<Stack> sage_stack(const std::vector<int64_t>& widths);

struct AttentionRecipe {
  int64_t heads = 8;
  Activation activation = "elu";
  double dropout = 0.6;
  double attention_dropout = 0.6;
  bool v2 = false;
};
/// The hidden widths are those of one head. The last layer has one head.
std::unique_ptr<Stack> gat_stack(const std::vector<int64_t>& widths,
                                 const AttentionRecipe& recipe = {});

/// Any model for one graph but edge_sage.
std::unique_ptr<NodeModel> node_model(const Architecture& architecture, int64_t in, int64_t out);

struct ModelRecipe {
  double lr;
  Architecture architecture;
  /// Whether it has a layer for each hop of the sampling.
  bool has_any_depth = false;
  int64_t hidden = architecture.hidden;

  /// Given the widths of the features, the hidden layers and the classes.
  std::unique_ptr<NodeModel> make(const std::array<int64_t, 3>& widths) const;
};

const std::map<std::string, ModelRecipe>& model_recipes();

}  // namespace gnn::cli
