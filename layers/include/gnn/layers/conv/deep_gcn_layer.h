#pragma once

#include <gnn/layers/activation.h>
#include <gnn/layers/feature_layer.h>
#include <gnn/layers/graph_layer.h>

namespace gnn {

struct DeepGCNLayerOptions {
  Activation act = {};
  /// "res+", "res", "dense" or "plain".
  std::string block = "res+";
  double dropout = 0;
};

/// The skip connections of Li et al.'s DeepGCN and DeeperGCN. With h = act(norm(conv(x))):
///
///     res+:  x + conv(dropout(act(norm(x))))      res:    dropout(x + h)
///     dense: dropout([x, h])                      plain:  dropout(h)
///
/// `norm` may be null. `edge_values` go to `conv`.
class DeepGCNLayer : public MessagePassing, public Callable<DeepGCNLayer> {
 public:
  using Options = DeepGCNLayerOptions;
  explicit DeepGCNLayer(GraphLayer layer, const FeatureLayerPtr& normalization = nullptr,
                        const Options& options = {});

  Tensor forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_values = {}) const;

  const GraphLayer conv;
  FeatureLayer* const norm;
  const Activation act;

 private:
  enum class Block { PreActivated, Residual, Dense, Plain };

  Block block_;
  double dropout_;
};

}  // namespace gnn
