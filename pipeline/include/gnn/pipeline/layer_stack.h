#pragma once

#include <gnn/layers/activation.h>
#include <gnn/layers/graph_layer.h>
#include <gnn/pipeline/node_model.h>

namespace gnn {

/// Graph layers named "conv1", "conv2" and so on, with an activation and dropout between them.
struct LayerStack : NodeModel {
  LayerStack(std::vector<GraphLayer> layers, Activation between, double p);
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
std::unique_ptr<LayerStack> gcn_stack(const std::vector<int64_t>& widths);
std::unique_ptr<LayerStack> sage_stack(const std::vector<int64_t>& widths);

struct GATStackOptions {
  int64_t heads = 8;
  Activation activation = "elu";
  double dropout = 0.6;
  double attention_dropout = 0.6;
  bool v2 = false;
};
/// The hidden widths are those of one head. The last layer has one head.
std::unique_ptr<LayerStack> gat_stack(const std::vector<int64_t>& widths,
                                      const GATStackOptions& options = {});

}  // namespace gnn
