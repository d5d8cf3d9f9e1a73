#pragma once

#include <gnn/layers/activation.h>
#include <gnn/layers/feature_layer.h>
#include <gnn/layers/graph_layer.h>

#include <variant>
#include <vector>

namespace gnn {

/// A step of a Sequential that drops out in training mode.
struct Dropout {
  double p = 0.5;
};

/// Runs its steps in turn:
///
///     gnn::sequential({std::make_shared<gnn::GCNConv>(16, 32), "relu", gnn::Dropout{0.5},
///                      std::make_shared<gnn::Linear>(32, 7)})
///
/// Step i is named "i", as in torch.nn.Sequential. If any step is a graph layer it is named
/// "module_i", as in PyG's Sequential.
class Sequential : public FeatureLayer {
 public:
  struct Step {
    template <std::derived_from<FeatureLayer> Layer>
    Step(std::shared_ptr<Layer> layer) : what(FeatureLayerPtr(std::move(layer))) {}
    template <std::derived_from<MessagePassing> Layer>
    Step(const std::shared_ptr<Layer>& layer) : what(GraphLayer(layer)) {}
    Step(const Activation& activation) : what(activation) {}
    Step(const char* activation) : what(Activation(activation)) {}
    Step(Dropout dropout) : what(dropout) {}

    std::variant<FeatureLayerPtr, GraphLayer, Activation, Dropout> what;
  };
  using Options = std::vector<Step>;

  explicit Sequential(std::vector<Step> steps);

  /// `edge_values` go to the graph layers that take some, and one must. `batch` goes to the norms.
  Tensor forward(const Features& x, const EdgeIndex& edges, const Tensor& edge_values = {},
                 const Tensor& batch = {}) const;
  Tensor operator()(const Features& x, const EdgeIndex& edges, const Tensor& edge_values = {},
                    const Tensor& batch = {}) const {
    return forward(x, edges, edge_values, batch);
  }
  using FeatureLayer::operator();

  Tensor forward(const Features& x) const override { return forward(x, EdgeIndex()); }
  Tensor forward_graphs(const Features& x, const Tensor& batch) const override {
    return forward(x, EdgeIndex(), {}, batch);
  }
  Message forward_edges(const Message& x) const override;
  bool fuses_on_rows() const override;
  std::optional<int64_t> input_width() const override;

 private:
  bool takes_edge_values() const;

  std::vector<Step> steps_;
};

inline std::shared_ptr<Sequential> sequential(std::vector<Sequential::Step> steps) {
  return std::make_shared<Sequential>(std::move(steps));
}

}  // namespace gnn
