#pragma once

// The models that a run can name. docs/serving.md shows how to add one.

#include <gnn/pipeline/node_model.h>

namespace gnn {

/// All that is needed to build a model again. A checkpoint keeps it, so a recipe may change.
struct Architecture {
  std::string name = {};
  /// For each head, in a model with attention.
  int64_t hidden = 64;
  /// Graph layers; for appnp, its hops.
  int64_t layers = 2;
  double dropout = 0.5;
  std::string activation = "relu";
  int64_t heads = 1;
  double attention_dropout = 0;
  /// Of appnp and gcn2.
  double alpha = 0, theta = 0;
  /// Of gin: whether a sum over neighbours grows by its logarithm alone.
  bool compresses_sums = false;
  /// For one graph: the width to which a Linear brings the edge features, or 0 with none.
  int64_t edge_channels = 0;
  /// Of edge_sage: whether messages also run against the edges.
  bool both_directions = false;
  /// Of edge_sage: whether its first layer has a root weight, and a Linear before it.
  bool first_root = false;
  int64_t embedding_width = 64;
  /// Whether it is trained on sampled batches, and so has row-sparse embeddings.
  bool is_sampled = false;
  /// Of gin on one graph: the Linears in each layer's network.
  int64_t mlp_layers = 2;
  /// The parameters under "convs." have this many times the run's weight decay.
  double conv_decay_factor = 1;
};

/// What the data asks of a model.
struct ModelShape {
  int64_t in_channels;
  /// For many graphs this is `hidden`: the rows are then summed for each graph, and go to an MLP.
  int64_t out_channels;
  /// Of `edge_attr`, if the recipe takes edge features and the data has any.
  int64_t edge_channels = 0;
  bool has_many_graphs = false;
};

/// How to build a model, and its default settings.
struct ModelRecipe {
  std::function<std::unique_ptr<NodeModel>(const Architecture&, const ModelShape&)> build;
  Architecture architecture = {};
  double lr = 0.01;
  /// In place of those two, for data with many graphs.
  std::optional<Architecture> architecture_for_many_graphs = {};
  std::optional<double> lr_for_many_graphs = {};
  /// Whether `layers` follows the number of hops in "fanout".
  bool has_layer_per_hop = false;
  /// Whether `forward` reads `edge_weight` and `edge_attr`. The user is told of what it leaves out.
  bool takes_edge_weights = false, takes_edge_features = false;
  /// Whether the logarithms of each node's in-degree and out-degree join a table's features.
  bool takes_degrees = false;
  /// Whether `forward` does the same work in each call, so that a GPU may replay a captured step.
  bool is_static = false;
  /// In place of the usual number, for training on the whole of one graph.
  std::optional<int> epochs = {};
};

/// Adds a model for this process, under a new name of lower-case letters, digits and '_'. A program
/// that opens its checkpoints must register it too.
void register_model(const std::string& name, ModelRecipe recipe);

/// The built-in and registered names, sorted.
std::vector<std::string> model_names();
/// Throws if there is none. Letter case and '_' do not count.
const ModelRecipe& model_recipe(std::string_view name);

}  // namespace gnn
