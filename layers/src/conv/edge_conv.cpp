#include <gnn/layers/conv/edge_conv.h>

#include "options.h"

namespace gnn {

using namespace conv;

EdgeConv::EdgeConv(const FeatureLayerPtr& network, const Options& options)
    : MessagePassing(one_aggregation("EdgeConv", options.aggr, options.flow)),
      nn(adopt("nn", network)) {
  const int64_t width = nn.input_width().value_or(0);
  require(width % 2 == 0, "EdgeConv",
          "the network must take twice the nodes' features, but takes {}", width);
}

Tensor EdgeConv::forward(const FeaturePair& x, const EdgeIndex& edges) const {
  const std::optional<int64_t> width = nn.input_width();
  require_pair("EdgeConv", x, oriented(edges), width ? *width / 2 : kAnyChannels,
               Receivers::Needed);
  return propagate(edges, [&](const Edges& e) {
    const Message own = e.target(x.receivers);
    return nn(concat({own, e.source(x.senders) - own}));
  });
}

}  // namespace gnn
