#include <gnn/autograd/record.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>

#include "gnn/src/ops/map.h"

namespace gnn {

using namespace detail;

Tensor exp(const Tensor& x) {
  return record("exp", map("exp", functor::Exp(), {x}),
                {{x, [](const Tensor& grad, const Tensor& result) { return grad * result; }}});
}

Tensor log(const Tensor& x) {
  return record("log", map("log", functor::Log(), {x}),
                {{x, [x = Saved(x)](const Tensor& grad) { return grad / x.get(); }}});
}

Tensor sqrt(const Tensor& x) {
  return record(
      "sqrt", map("sqrt", functor::Sqrt(), {x}),
      {{x, [](const Tensor& grad, const Tensor& result) { return grad / (2 * result); }}});
}

Tensor pow(const Tensor& x, double exponent) {
  return record("pow", map("pow", functor::Power(), {x, exponent}),
                {{x, [exponent, x = Saved(x)](const Tensor& grad) {
                    if (exponent == 0) return zeros_like(grad);
                    return grad * (exponent * pow(x.get(), exponent - 1));
                  }}});
}

}  // namespace gnn
