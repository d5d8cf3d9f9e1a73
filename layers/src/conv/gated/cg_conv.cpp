#include <gnn/layers/conv/cg_conv.h>
#include <gnn/ops/arithmetic.h>

#include "../options.h"

namespace gnn {

using namespace conv;

CGConv::CGConv(const ChannelPair& channels, const Options& options)
    : MessagePassing(one_aggregation("CGConv", options.aggr, options.flow)),
      lin_f(add<Linear>("lin_f",
                        require_positive("CGConv", "channels", channels.senders) +
                            require_positive("CGConv", "channels", channels.receivers) +
                            options.dim,
                        channels.receivers, {.bias = options.bias})),
      lin_s(add<Linear>("lin_s", lin_f.in_channels(), channels.receivers, {.bias = options.bias})),
      bn(options.batch_norm ? &add<BatchNorm>("bn", channels.receivers) : nullptr),
      channels_(channels) {
  if (options.dim != 0) edge_dim_ = require_positive("CGConv", "dim", options.dim);
}

Tensor CGConv::forward(const FeaturePair& x, const EdgeIndex& edges,
                       const Tensor& edge_attr) const {
  require_pair("CGConv", x, oriented(edges), channels_, Receivers::Needed);
  require(edge_dim_ || !edge_attr.defined(), "CGConv", "got edge features, but its dim is 0");
  const Tensor attr = require_edge_features("CGConv", edges, edge_attr, edge_dim_);
  const Tensor received = propagate(edges, [&](const Edges& e) {
    std::vector<Message> parts = {e.target(x.receivers), e.source(x.senders)};
    if (attr.defined()) parts.push_back(e.edge(attr));
    const Message z = concat(parts);
    return sigmoid(lin_f(z)) * softplus(lin_s(z));
  });
  return x.receivers + (bn != nullptr ? bn->forward(received) : received);
}

}  // namespace gnn
