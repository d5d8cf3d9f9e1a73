#include <gnn/layers/conv/gcn_norm.h>
#include <gnn/layers/conv/lg_conv.h>

#include "neighbours.h"

namespace gnn {

LGConv::LGConv(const Options& options)
    : MessagePassing(conv::one_aggregation("LGConv", options.aggr, Flow::SourceToTarget)),
      normalize_(options.normalize) {}

Tensor LGConv::forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_weight) const {
  require_rows("LGConv", x, edges.num_nodes(), kAnyChannels);
  require_edge_weights("LGConv", edges, edge_weight);
  return conv::aggregate_neighbours(
      *this,
      normalize_ ? gcn_norm(edges, edge_weight, {.add_self_loops = false, .dtype = x.dtype()})
                 : WeightedEdges{edges, edge_weight},
      x);
}

}  // namespace gnn
