#pragma once

#include <gnn/layers/message.h>
#include <gnn/nn/module.h>
#include <gnn/sparse/features.h>

#include <optional>
#include <typeinfo>

namespace gnn {

/// A layer that maps rows of features and needs no edges: Linear, MLP, Sequential and the norms.
/// Graph layers take one as their `nn`. A new one need only define `forward`.
class FeatureLayer : public Module {
 public:
  virtual Tensor forward(const Features& x) const = 0;
  /// On a row for each edge. By default the message is stored first.
  virtual Message forward_edges(const Message& x) const { return Message(forward(Tensor(x))); }
  /// Whether `forward_edges` treats each row by itself and stores nothing, and is as fast on nodes
  /// as `forward`. An MLP or a Sequential of such layers runs as one kernel.
  virtual bool fuses_on_rows() const { return false; }
  /// `batch` [N], if defined, numbers each row's graph. Only norms make use of it.
  virtual Tensor forward_graphs(const Features& x, const Tensor& /*batch*/) const {
    return forward(x);
  }
  /// The width of its input, if it knows.
  virtual std::optional<int64_t> input_width() const { return std::nullopt; }

  Tensor operator()(const Features& x) const { return forward(x); }
  Message operator()(const Message& x) const { return forward_edges(x); }
  Tensor operator()(const Features& x, const Tensor& batch) const {
    return forward_graphs(x, batch);
  }

 protected:
  /// A subclass may have another `forward`, so a built-in layer fuses only if it is just itself.
  template <class Layer>
  static bool is_exactly(const Layer* layer) {
    return typeid(*layer) == typeid(Layer);
  }
};

using FeatureLayerPtr = std::shared_ptr<FeatureLayer>;

}  // namespace gnn
