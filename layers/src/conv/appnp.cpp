#include <gnn/layers/conv/appnp.h>
#include <gnn/ops/random.h>

#include "teleport.h"

namespace gnn {

using namespace conv;

APPNP::APPNP(int64_t hops, double alpha, const Options& options)
    : MessagePassing(one_aggregation("APPNP", options.aggr, options.flow)),
      hops_(hops),
      alpha_(require_fraction("APPNP", "alpha", alpha)),
      options_(options) {
  require(hops >= 0, "APPNP", "K must not be negative, got {}", hops);
  require_fraction("APPNP", "dropout", options.dropout);
}

Tensor APPNP::forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_weight) const {
  require_rows("APPNP", x, edges.num_nodes(), kAnyChannels);
  require_edge_weights("APPNP", edges, edge_weight);
  const auto [graph, weights] = damped_edges(edges, edge_weight, alpha_, options_, x.dtype());
  const Tensor restart = alpha_ * x;
  Tensor h = x;
  for (int64_t hop = 0; hop < hops_; ++hop) {
    h = damped_neighbours(*this, {graph, dropout(weights, options_.dropout, training())}, alpha_,
                          h) +
        restart;
  }
  return h;
}

}  // namespace gnn
