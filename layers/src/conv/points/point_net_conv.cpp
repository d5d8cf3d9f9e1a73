#include <gnn/layers/conv/point_net_conv.h>

#include "offsets.h"

namespace gnn {

using namespace conv;

PointNetConv::PointNetConv(const FeatureLayerPtr& local_network,
                           const FeatureLayerPtr& global_network, const Options& options)
    : MessagePassing({options.aggr, options.flow}),
      local_nn(local_network ? &adopt("local_nn", local_network) : nullptr),
      global_nn(global_network ? &adopt("global_nn", global_network) : nullptr),
      adds_loops_(options.add_self_loops) {}

Tensor PointNetConv::forward(const Tensor& x, const FeaturePair& pos,
                             const EdgeIndex& edges) const {
  require_positions("PointNetConv", pos, oriented(edges));
  if (x.defined())
    require_rows("PointNetConv", x, pos.senders.size(0), kAnyChannels, "point that sends");
  const EdgeIndex graph = adds_loops_ ? add_remaining_self_loops(edges).edge_index : edges;
  const Tensor out = propagate(graph, [&](const Edges& e) {
    Message m = offsets(e, pos, local_nn != nullptr ? local_nn : global_nn);
    if (x.defined()) m = concat({e.source(x), m});
    return local_nn != nullptr ? local_nn->forward_edges(m) : m;
  });
  return global_nn != nullptr ? global_nn->forward(out) : out;
}

}  // namespace gnn
