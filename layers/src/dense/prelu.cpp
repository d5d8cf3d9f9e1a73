#include <gnn/layers/prelu.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "layers/src/layer_checks.h"
#include "layers/src/message/message_node.h"

namespace gnn {

PReLU::PReLU(int64_t num_parameters, const Options& options)
    : weight(add_parameter(
          "weight",
          full({require_positive("PReLU", "num_parameters", num_parameters)}, options.init))) {}

Tensor PReLU::forward(const Features& x) const {
  const Tensor values = x.to_dense();
  const int64_t slopes = weight.shape()[0];
  require(values.defined() && values.is_floating() &&
              (slopes == 1 || (values.dim() > 1 && values.size(1) == slopes)),
          "PReLU", "its weight, {}, does not fit dimension 1 of a floating input, got {}",
          weight.data(), values);
  Shape aligned(std::max(values.dim() - 1, 0), 1);
  if (slopes > 1) aligned[0] = slopes;
  return where(values > 0, values, values * weight.data().reshape(aligned)).to(values.dtype());
}

Message PReLU::forward_edges(const Message& x) const {
  if (!is_exactly(this)) return FeatureLayer::forward_edges(x);
  const detail::MessageNode node = detail::node_of(x).for_graph();
  const int64_t slopes = weight.shape()[0];
  if (!node.can_grow() || node.device != weight.data().device() ||
      (slopes > 1 && (node.shape.empty() || node.shape[0] != slopes))) {
    return FeatureLayer::forward_edges(node.wrapped());
  }
  const auto slope = repeat(detail::expr::load(detail::Side::Shared, weight.data().unsqueeze(0)),
                            node.width() / slopes);
  const auto leaked =
      map(detail::functor::Where(), relu(node.value), node.value, node.value * slope);
  return node.with(named(leaked, "prelu", {node.value})).wrapped();
}

}  // namespace gnn
