#include <gnn/layers/checks.h>
#include <gnn/layers/hetero_linear.h>
#include <gnn/layers/relation_rows.h>
#include <gnn/nn/init.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include <cmath>

#include "layers/src/message/edge_watch.h"
#include "sparse/internal/edge_values.h"

namespace gnn {

using namespace detail;

HeteroLinear::HeteroLinear(int64_t in_channels, int64_t out_channels, int64_t num_types,
                           const Options& options)
    : weight(add_deferred_parameter(
          "weight",
          {require_positive("HeteroLinear", "num_types", num_types),
           in_channels == kDeferred ? kDeferred
                                    : require_positive("HeteroLinear", "in_channels", in_channels),
           require_positive("HeteroLinear", "out_channels", out_channels)})),
      bias(options.bias ? add_deferred_parameter("bias", {num_types, out_channels}) : Parameter()),
      initializer_(options.weight_initializer) {
  if (in_channels != kDeferred) materialize(in_channels);
}

void HeteroLinear::materialize(int64_t in_channels) const {
  const Shape shape = {weight.shape()[0],
                       require_positive("HeteroLinear", "in_channels", in_channels),
                       weight.shape()[2]};
  const double bound = 1 / std::sqrt(static_cast<double>(in_channels));
  if (weight.is_deferred()) {
    weight.assign(initializer_ == WeightInit::Glorot ? glorot_init(shape)
                                                     : uniform_init(shape, bound));
  }
  if (bias.is_deferred()) bias.assign(uniform_init(bias.shape(), bound));
}

Tensor HeteroLinear::forward(const Tensor& x, const Tensor& type_vec) const {
  require_channels("HeteroLinear", x, weight.shape()[1]);
  const int64_t rows = x.size(0);
  require(type_vec.defined() && type_vec.shape() == Shape{rows} && type_vec.device() == x.device(),
          "HeteroLinear", "needs a type for each of the {} rows on {}, got {}", rows, x.device(),
          type_vec);
  Groups::of("HeteroLinear", type_vec, weight.shape()[0]);
  materialize(x.size(1));
  // Each row is a node whose only edge is a loop of its own type.
  const auto loops = derived_from<EdgeIndex>(type_vec, "loops", [&] {
    return edges_between(arange(rows, x.device()), arange(rows, x.device()), rows, rows);
  });
  const detail::UnwatchedGuard of_loops;
  const Tensor out = relation_matmul(x, *loops, type_vec, weight);
  return bias.defined() ? out + bias[type_vec].to(out.dtype()) : out;
}

int64_t TypeChannels::of(std::string_view op, const std::string& type) const {
  if (all_) return *all_;
  require(each_.contains(type), op, "in_channels has no width for '{}'", type);
  return each_.at(type);
}

HeteroDictLinear::HeteroDictLinear(const TypeChannels& in_channels, int64_t out_channels,
                                   const std::vector<std::string>& types, const Options& options) {
  for (const std::string& type : types) {
    lins_[type] = &add<Linear>("lins." + type, in_channels.of("HeteroDictLinear", type),
                               out_channels, options);
  }
}

TensorDict HeteroDictLinear::forward(const TensorDict& x) const {
  TensorDict out;
  for (const auto& [type, features] : x) {
    require(lins_.contains(type), "HeteroDictLinear", "was not built for the node type '{}'", type);
    const Linear& lin = *lins_.at(type);
    require_channels("HeteroDictLinear, for '" + type + "'", features, lin.in_channels());
    out[type] = lin(features);
  }
  return out;
}

}  // namespace gnn
