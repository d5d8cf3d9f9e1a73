#include <gnn/layers/linear.h>
#include <gnn/nn/init.h>

#include <cmath>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/shapes.h"

namespace gnn {
namespace {

Shape weight_shape(int64_t in_channels, int64_t out_channels) {
  GNN_CHECK((in_channels > 0 || in_channels == kDeferred) && out_channels > 0, "Linear",
            "needs at least one input and one output channel, got {} and {}", in_channels,
            out_channels);
  return {out_channels, in_channels};
}

}  // namespace

Linear::Linear(int64_t in_channels, int64_t out_channels, const LinearOptions& options)
    : weight(add_deferred_parameter("weight", weight_shape(in_channels, out_channels))),
      bias(options.bias ? add_deferred_parameter("bias", {out_channels}) : Parameter()),
      initializer_(options.weight_initializer) {
  if (in_channels != kDeferred) materialize(in_channels);
}

void Linear::materialize(int64_t in_channels) const {
  if (!weight.is_deferred() && !bias.is_deferred()) return;
  const Shape shape = weight_shape(in_channels, weight.shape()[0]);
  const double bound = 1 / std::sqrt(static_cast<double>(in_channels));
  if (weight.is_deferred()) {
    weight.assign(initializer_ == WeightInit::Glorot ? glorot_init(shape)
                                                     : uniform_init(shape, bound));
  }
  if (bias.is_deferred()) bias.assign(uniform_init({shape[0]}, bound));
}

Tensor Linear::forward(const Features& x) const {
  if (x.defined() && !x.shape().empty()) materialize(x.shape().back());
  return linear(x, weight, bias);
}

Message Linear::forward_edges(const Message& x) const {
  if (!is_exactly(this)) return FeatureLayer::forward_edges(x);
  materialize(x.shape().empty() ? 1 : x.shape().back());
  return linear(x, weight, bias);
}

// Larger products are bound by arithmetic, so computing them again for the backward pass loses.
bool Linear::fuses_on_rows() const {
  return is_exactly(this) && !weight.is_deferred() &&
         detail::element_count(weight.shape()) <= 1 << 15;
}

std::optional<int64_t> Linear::input_width() const {
  return weight.is_deferred() ? std::nullopt : std::optional(in_channels());
}

}  // namespace gnn
