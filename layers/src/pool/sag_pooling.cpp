#include <gnn/layers/conv/graph_conv.h>
#include <gnn/layers/pool/sag_pooling.h>

namespace gnn {

SAGPooling::SAGPooling(int64_t in_channels, const Options& options)
    : SAGPooling(std::make_shared<GraphConv>(in_channels, 1), options) {}

SAGPooling::SAGPooling(GraphLayer layer, const Options& options)
    : TopKPooling("SAGPooling", 1, options), gnn(std::move(layer)) {
  adopt("gnn", gnn.module());
}

}  // namespace gnn
