#include <gnn/layers/conv/gin_conv.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "options.h"

namespace gnn {
namespace {

using namespace conv;

int64_t known_input_width(const FeatureLayer& network) {
  const int64_t width = network.input_width().value_or(kDeferred);
  require(width != kDeferred, "GINEConv",
          "edge_dim needs a network that knows its input width; override its input_width()");
  return width;
}

void require_inputs(std::string_view op, const GraphIsomorphism& layer, const FeaturePair& x,
                    const EdgeIndex& edges) {
  require_pair(op, x, layer.oriented(edges), layer.nn.input_width().value_or(kAnyChannels),
               Receivers::Optional);
}

}  // namespace

GraphIsomorphism::GraphIsomorphism(const char* name, const FeatureLayerPtr& network,
                                   const Options& options)
    : MessagePassing(one_aggregation(name, options.aggr, options.flow)), nn(adopt("nn", network)) {
  if (options.train_eps) {
    trained_eps_ = add_parameter("eps", full({1}, options.eps));
  } else {
    fixed_eps_ = &add_statistic("eps", full({1}, options.eps));
  }
}

Tensor GraphIsomorphism::update(const Tensor& aggregated, const Features& own) const {
  if (!own.defined()) return nn(aggregated);
  // In half precision, 1 + eps would lose a small eps.
  return nn((aggregated + (1 + upcast(eps())) * own).to(aggregated.dtype()));
}

GINConv::GINConv(const FeatureLayerPtr& network, const Options& options)
    : GraphIsomorphism("GINConv", network, options) {
  require(!options.edge_dim, "GINConv", "takes no edge features; GINEConv does");
}

Tensor GINConv::forward(const FeaturePair& x, const EdgeIndex& edges) const {
  require_inputs("GINConv", *this, x, edges);
  return update(propagate(edges, [&](const Edges& e) { return e.source(x.senders); }), x.receivers);
}

GINEConv::GINEConv(const FeatureLayerPtr& network, const Options& options)
    : GraphIsomorphism("GINEConv", network, options),
      lin(options.edge_dim
              ? &add<Linear>("lin", require_positive("GINEConv", "edge_dim", *options.edge_dim),
                             known_input_width(nn))
              : nullptr) {}

Tensor GINEConv::forward(const FeaturePair& x, const EdgeIndex& edges,
                         const Tensor& edge_attr) const {
  require_inputs("GINEConv", *this, x, edges);
  const Tensor attr = require_edge_features(
      "GINEConv", edges, edge_attr, lin != nullptr ? lin->input_width() : x.senders.size(1));
  const Tensor shift = lin != nullptr ? lin->forward(attr) : attr;
  return update(
      propagate(edges, [&](const Edges& e) { return relu(e.source(x.senders) + e.edge(shift)); }),
      x.receivers);
}

}  // namespace gnn
