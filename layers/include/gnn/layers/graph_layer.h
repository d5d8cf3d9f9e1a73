#pragma once

#include <gnn/layers/bipartite.h>
#include <gnn/layers/message_passing.h>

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
        forward_([held = layer.get()](const auto&... inputs) { return call(*held, inputs...); }) {
    if constexpr (kTakesPair<Layer>) {
      between_ = [held = layer.get()](const auto&... inputs) { return call(*held, inputs...); };
    }
  }

  /// `edge_values` are weights, features or types. A layer that takes none does not see them.
  Tensor operator()(const Features& x, const EdgeIndex& edges,
                    const Tensor& edge_values = {}) const {
    return forward_(x, edges, edge_values);
  }
  /// From one set of nodes to another, for a layer that takes_pair().
  Tensor between(const FeaturePair& x, const EdgeIndex& edges,
                 const Tensor& edge_values = {}) const {
    return between_(x, edges, edge_values);
  }
  bool takes_pair() const { return between_ != nullptr; }
  const std::shared_ptr<Module>& module() const { return module_; }
  bool takes_edge_values() const { return takes_edge_values_; }

 private:
  template <class Layer>
  static constexpr bool kTakesEdgeValues = requires(const Layer& layer, const Features& x,
                                                    const EdgeIndex& edges, const Tensor& values) {
    Tensor(layer.forward(x, edges, values));
  };

  template <class Layer, class... Values>
  static constexpr bool kTakesPairWith = requires(const Layer& layer, const FeaturePair& x,
                                                  const EdgeIndex& edges, const Values&... values) {
    Tensor(layer.forward(x, edges, values...));
  };
  template <class Layer>
  static constexpr bool kTakesPair =
      kTakesEdgeValues<Layer> ? kTakesPairWith<Layer, Tensor> : kTakesPairWith<Layer>;

  template <class Layer, class Input>
  static Tensor call(const Layer& layer, const Input& x, const EdgeIndex& edges,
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
  std::function<Tensor(const FeaturePair&, const EdgeIndex&, const Tensor&)> between_;
};

}  // namespace gnn
