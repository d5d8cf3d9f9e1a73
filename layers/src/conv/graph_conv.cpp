#include <gnn/layers/conv/graph_conv.h>

#include "neighbours.h"

namespace gnn {

using namespace conv;

GraphConv::GraphConv(const ChannelPair& in_channels, int64_t out_channels, const Options& options)
    : MessagePassing(one_aggregation("GraphConv", options.aggr, options.flow)),
      lin_rel(add<Linear>("lin_rel", in_channels.senders, out_channels, {.bias = options.bias})),
      lin_root(add<Linear>("lin_root", in_channels.receivers, out_channels, {.bias = false})) {}

Tensor GraphConv::forward(const FeaturePair& x, const EdgeIndex& edges,
                          const Tensor& edge_weight) const {
  require_pair("GraphConv", x, oriented(edges), {lin_rel.in_channels(), lin_root.in_channels()},
               Receivers::Optional);
  require_edge_weights("GraphConv", edges, edge_weight);
  return neighbours_and_root(*this, {edges, edge_weight}, x, lin_rel, &lin_root);
}

}  // namespace gnn
