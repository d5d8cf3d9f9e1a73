#pragma once

#include <gnn/layers/message_passing.h>
#include <gnn/sparse/features.h>

#include <concepts>
#include <functional>
#include <memory>

namespace gnn {

/// Holds any layer that has `forward(x, edges)` or `forward(x, edges, edge_values)`.
class GraphLayer {
 public:
  template <std::derived_from<MessagePassing> Layer>
  GraphLayer(const std::shared_ptr<Layer>& layer)
      : module_(layer),
        takes_edge_values_(kTakesEdgeValues<Layer>),
        forward_([held = layer.get()](const auto&... inputs) { return call(*held, inputs...); }) {}

  /// `edge_values` are weights, features or types. A layer that takes none does not see them.
  Tensor operator()(const Features& x, const EdgeIndex& edges,
                    const Tensor& edge_values = {}) const {
    return forward_(x, edges, edge_values);
  }
  const std::shared_ptr<Module>& module() const { return module_; }
  bool takes_edge_values() const { return takes_edge_values_; }

 private:
  template <class Layer>
  static constexpr bool kTakesEdgeValues = requires(const Layer& layer, const Features& x,
                                                    const EdgeIndex& edges, const Tensor& values) {
    Tensor(layer.forward(x, edges, values));
  };

  template <class Layer>
  static Tensor call(const Layer& layer, const Features& x, const EdgeIndex& edges,
                     const Tensor& edge_values) {
    if constexpr (kTakesEdgeValues<Layer>) {
      return layer.forward(x, edges, edge_values);
    } else {
      return layer.forward(x, edges);
    }
  }

  std::shared_ptr<Module> module_;
  bool takes_edge_values_;
  std::function<Tensor(const Features&, const EdgeIndex&, const Tensor&)> forward_;
};

}  // namespace gnn
