#include <gnn/layers/conv/nn_conv.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "../neighbours.h"

namespace gnn {

using namespace conv;

NNConv::NNConv(const ChannelPair& in_channels, int64_t out_channels, const FeatureLayerPtr& network,
               const Options& options)
    : MessagePassing(one_aggregation("NNConv", options.aggr, options.flow)),
      nn(adopt("nn", network)),
      lin(options.root_weight
              ? &add<Linear>("lin", in_channels.receivers, out_channels, {.bias = false})
              : nullptr),
      bias(options.bias ? add_parameter("bias", zeros({out_channels})) : Parameter()),
      in_channels_(in_channels),
      out_channels_(require_positive("NNConv", "out_channels", out_channels)) {}

Tensor NNConv::forward(const FeaturePair& x, const EdgeIndex& edges,
                       const Tensor& edge_attr) const {
  require_pair("NNConv", x, oriented(edges), in_channels_, Receivers::Optional);
  const Tensor attr =
      require_edge_features("NNConv", edges, edge_attr, nn.input_width().value_or(kAnyChannels));
  const int64_t in = x.senders.size(1);
  Tensor out = propagate(edges, [&](const Edges& e) {
    const Message matrix = nn(e.edge(attr));
    require(matrix.shape() == Shape{in * out_channels_}, "NNConv",
            "nn must give {} * {} features, got {}", in, out_channels_, matrix.shape());
    return (e.source(x.senders) * matrix.reshape({in, out_channels_})).sum(0);
  });
  if (lin != nullptr && x.receivers.defined()) out += lin->forward(x.receivers);
  return plus_bias(std::move(out), bias);
}

}  // namespace gnn
