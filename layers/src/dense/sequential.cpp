#include <gnn/core/guards.h>
#include <gnn/layers/batch_norm.h>
#include <gnn/layers/layer_norm.h>
#include <gnn/layers/rms_norm.h>
#include <gnn/layers/sequential.h>

#include <algorithm>

#include "layers/src/dense/fused_rows.h"
#include "layers/src/layer_checks.h"

namespace gnn {
namespace {

/// With no other handle left, an op can reuse the memory.
Tensor take_dense(Features& h) { return std::exchange(h, {}); }

bool is_norm(const FeatureLayer* layer) {
  return dynamic_cast<const LayerNorm*>(layer) != nullptr ||
         dynamic_cast<const RMSNorm*>(layer) != nullptr ||
         dynamic_cast<const BatchNorm*>(layer) != nullptr;
}

}  // namespace

using namespace detail;

Sequential::Sequential(std::vector<Step> steps) : steps_(std::move(steps)) {
  const bool on_graph = std::ranges::any_of(
      steps_, [](const Step& step) { return std::holds_alternative<GraphLayer>(step.what); });
  for (size_t i = 0; i < steps_.size(); ++i) {
    const std::string name = fmt::format("{}{}", on_graph ? "module_" : "", i);
    const auto* step = &steps_[i].what;
    if (const auto* layer = std::get_if<FeatureLayerPtr>(step)) adopt(name, *layer);
    if (const auto* conv = std::get_if<GraphLayer>(step)) adopt(name, conv->module());
    if (const auto* drop = std::get_if<Dropout>(step))
      require_fraction("Sequential", "dropout", drop->p);
  }
}

bool Sequential::takes_edge_values() const {
  return std::ranges::any_of(steps_, [](const Step& step) {
    if (const auto* conv = std::get_if<GraphLayer>(&step.what)) return conv->takes_edge_values();
    const auto* layer = std::get_if<FeatureLayerPtr>(&step.what);
    const auto* nested = layer != nullptr ? dynamic_cast<const Sequential*>(layer->get()) : nullptr;
    return nested != nullptr && nested->takes_edge_values();
  });
}

Tensor Sequential::forward(const Features& x, const EdgeIndex& edges, const Tensor& edge_values,
                           const Tensor& batch) const {
  GNN_CHECK(!edge_values.defined() || takes_edge_values(), "Sequential",
            "got edge values, but none of its steps takes them and returns node features alone");
  const bool has_norm = std::ranges::any_of(steps_, [](const Step& step) {
    const auto* layer = std::get_if<FeatureLayerPtr>(&step.what);
    return layer != nullptr && is_norm(layer->get());
  });
  if (Tensor fused = forward_in_tiles(*this, x, batch, has_norm); fused.defined()) return fused;
  const EpilogueGuard epilogues;
  Features h = x;
  for (const Step& step : steps_) {
    if (const auto* layer = std::get_if<FeatureLayerPtr>(&step.what)) {
      const auto* nested = dynamic_cast<const Sequential*>(layer->get());
      const bool passes = nested != nullptr && nested->takes_edge_values();
      h = nested != nullptr ? nested->forward(h, edges, passes ? edge_values : Tensor(), batch)
                            : (*layer)->forward_graphs(h, batch);
    } else if (const auto* conv = std::get_if<GraphLayer>(&step.what)) {
      GNN_CHECK(edges.defined(), "Sequential", "holds a graph layer, and so needs edges");
      h = (*conv)(h, edges, edge_values);
    } else if (const auto* activation = std::get_if<Activation>(&step.what)) {
      h = (*activation)(take_dense(h));
    } else {
      const double p = std::get<Dropout>(step.what).p;
      h = h.is_sparse() ? dropout(h, p, training())
                        : Features(dropout(take_dense(h), p, training()));
    }
  }
  return h.to_dense();
}

Message Sequential::forward_edges(const Message& x) const {
  if (!is_exactly(this)) return FeatureLayer::forward_edges(x);
  Message h = x;
  for (const Step& step : steps_) {
    GNN_CHECK(!std::holds_alternative<GraphLayer>(step.what), "Sequential",
              "holds a graph layer, and so cannot run on messages");
    if (const auto* layer = std::get_if<FeatureLayerPtr>(&step.what)) {
      h = (*layer)->forward_edges(h);
    } else if (const auto* activation = std::get_if<Activation>(&step.what)) {
      h = (*activation)(h);
    } else {
      h = dropout_of_message(h, std::get<Dropout>(step.what).p, training());
    }
  }
  return h;
}

bool Sequential::fuses_on_rows() const {
  return is_exactly(this) && std::ranges::all_of(steps_, [](const Step& step) {
           const auto* layer = std::get_if<FeatureLayerPtr>(&step.what);
           return layer != nullptr ? (*layer)->fuses_on_rows()
                                   : !std::holds_alternative<GraphLayer>(step.what);
         });
}

std::optional<int64_t> Sequential::input_width() const {
  for (const Step& step : steps_) {
    if (std::holds_alternative<GraphLayer>(step.what)) break;
    if (const auto* layer = std::get_if<FeatureLayerPtr>(&step.what)) {
      return (*layer)->input_width();
    }
  }
  return std::nullopt;
}

}  // namespace gnn
