#include <gnn/layers/checks.h>
#include <gnn/layers/conv/dynamic_edge_conv.h>
#include <gnn/sparse/nearest.h>

namespace gnn {

DynamicEdgeConv::DynamicEdgeConv(const FeatureLayerPtr& network, int64_t k, const Options& options)
    : EdgeConv(network, {.aggr = options.aggr}), k_(require_positive("DynamicEdgeConv", "k", k)) {}

Tensor DynamicEdgeConv::forward(const FeaturePair& x, const Tensor& batch,
                                const Tensor& batch_of_receivers) const {
  require_channels("DynamicEdgeConv", x.senders, kAnyChannels);
  require_channels("DynamicEdgeConv", x.receivers, x.senders.size(1));
  require(!x.is_one || !batch_of_receivers.defined(), "DynamicEdgeConv",
          "got a second batch, but only one set of features");
  return EdgeConv::forward(
      x, knn(x.senders, x.receivers, k_, {batch, x.is_one ? batch : batch_of_receivers}));
}

}  // namespace gnn
