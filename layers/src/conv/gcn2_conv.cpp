#include <gnn/layers/conv/gcn2_conv.h>
#include <gnn/nn/init.h>
#include <gnn/ops/matmul.h>

#include <cmath>

#include "teleport.h"

namespace gnn {
namespace {

using namespace conv;

double beta_of(const GCN2ConvOptions& options) {
  require(options.theta.has_value() == options.layer.has_value(), "GCN2Conv",
          "needs both theta and layer, or neither");
  if (!options.theta || !options.layer) return 1;
  require(*options.theta >= 0, "GCN2Conv", "theta must not be negative, got {}", *options.theta);
  return std::log1p(*options.theta /
                    static_cast<double>(require_positive("GCN2Conv", "layer", *options.layer)));
}

}  // namespace

GCN2Conv::GCN2Conv(int64_t channels, double alpha, const Options& options)
    : MessagePassing(one_aggregation("GCN2Conv", options.aggr, options.flow)),
      weight1(add_parameter(
          "weight1", glorot_init({require_positive("GCN2Conv", "channels", channels), channels}))),
      weight2(options.shared_weights ? Parameter()
                                     : add_parameter("weight2", glorot_init({channels, channels}))),
      alpha_(require_fraction("GCN2Conv", "alpha", alpha)),
      beta_(beta_of(options)),
      options_(options) {}

Tensor GCN2Conv::forward(const Tensor& x, const Tensor& x_0, const EdgeIndex& edges,
                         const Tensor& edge_weight) const {
  const int64_t channels = weight1.data().size(0);
  require_rows("GCN2Conv", x, edges.num_nodes(), channels);
  require_rows("GCN2Conv", x_0, edges.num_nodes(), channels, "node in x_0");
  require_edge_weights("GCN2Conv", edges, edge_weight);

  const auto mapped = [&](const Tensor& h, const Tensor& weight) {
    const Tensor identity = eye(channels, accumulator_of(weight.dtype()), weight.device());
    return matmul(h, ((1 - beta_) * identity + beta_ * upcast(weight)).to(weight.dtype()));
  };
  const Tensor spread = damped_neighbours(
      *this, damped_edges(edges, edge_weight, alpha_, options_, x.dtype()), alpha_, x);
  const Tensor restart = alpha_ * x_0;
  if (!weight2.defined()) return mapped(spread + restart, weight1);
  return mapped(spread, weight1) + mapped(restart, weight2);
}

}  // namespace gnn
