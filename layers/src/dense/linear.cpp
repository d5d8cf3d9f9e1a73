#include <gnn/layers/linear.h>
#include <gnn/nn/init.h>

#include <cmath>

#include "gnn/src/base/check.h"

namespace gnn {
namespace {

double fan_in_bound(int64_t in_channels) { return 1 / std::sqrt(static_cast<double>(in_channels)); }

Tensor initial_weight(int64_t in_channels, int64_t out_channels, WeightInit init) {
  GNN_CHECK(in_channels > 0 && out_channels > 0, "Linear",
            "needs at least one input and one output channel, got {} and {}", in_channels,
            out_channels);
  if (init == WeightInit::Glorot) return glorot_init({out_channels, in_channels});
  return uniform_init({out_channels, in_channels}, fan_in_bound(in_channels));
}

}  // namespace

Linear::Linear(int64_t in_channels, int64_t out_channels, const LinearOptions& options)
    : weight(add_parameter("weight",
                           initial_weight(in_channels, out_channels, options.weight_initializer))),
      bias(options.bias
               ? add_parameter("bias", uniform_init({out_channels}, fan_in_bound(in_channels)))
               : Parameter()) {}

}  // namespace gnn
