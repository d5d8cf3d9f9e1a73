// Sums and bounds within one edge's value.

#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "layers/src/message/message_node.h"

namespace gnn {

using namespace detail;

Message Message::sum(int dim) const {
  const int along = wrap_dim("sum", dim, static_cast<int>(shape().size()));
  GNN_CHECK(is_floating(dtype()), "sum", "needs a floating message, got {}", to_string(dtype()));
  Shape rest = shape();
  rest.erase(rest.begin() + along);
  const MessageNode node = node_->for_graph();
  if (node.can_grow()) {
    const int64_t inner = element_count(Shape(rest.begin() + along, rest.end()));
    return node.with(expr::sum(node.value, shape()[along], inner), rest).wrapped();
  }
  const MessageNode stored = node.stored("a sum that is not fused");
  const Tensor sums = gnn::sum(stored.evaluate(accumulator_of(dtype())), along + 1);
  return stored.with(expr::load(stored.value->side, sums), rest).wrapped();
}

Message Message::clamp(std::optional<double> min, std::optional<double> max) const {
  return transformed(*this, [&]<class Values>(Values x) {
    if constexpr (std::same_as<Values, Tensor>) {
      if (min) x = gnn::clamp(x, *min);
      if (max) x = gnn::clamp(x, {}, *max);
    } else {
      const auto bound = [&](double value) { return expr::constant(value, x->width); };
      const auto less = [](const Values& a, const Values& b) {
        return expr::map(functor::Less(), a, b);
      };
      if (min) x = expr::map(functor::Where(), less(x, bound(*min)), bound(*min), x);
      if (max) x = expr::map(functor::Where(), less(bound(*max), x), bound(*max), x);
    }
    return x;
  });
}

}  // namespace gnn
