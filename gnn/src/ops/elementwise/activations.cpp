#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>

#include <numbers>

#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/map.h"

namespace gnn {
namespace {

using namespace detail;

Tensor leak(const Tensor& value, const Tensor& gate, double slope) {
  return record("leaky_relu", map("leaky_relu", functor::Leak(), {value, gate, slope}),
                {{value, [slope, gate = Saved(gate.detach())](const Tensor& grad) {
                    return leak(grad, gate.get(), slope);
                  }}});
}

// Here and below, a gradient is one kernel unless it is to be differentiated in its turn.
Tensor squash(std::string_view op, const functor::Any& function, const Tensor& x, double lowest) {
  const auto gradient = [=](const Tensor& grad, const Tensor& result) {
    if (!grad_enabled()) return map(op, functor::SquashGradient(), {grad, result, lowest});
    const Tensor wide = upcast(result);
    return grad * (1 - wide) * (wide - lowest);
  };
  return record(op, map(op, function, {x}), {{x, gradient}});
}

}  // namespace

Tensor leaky_relu(const Tensor& x, double negative_slope) {
  require_floating("leaky_relu", x);
  return leak(x, x, negative_slope);
}

Tensor elu(const Tensor& x, double alpha) {
  require_floating("elu", x);
  const auto gradient = [alpha, saved = Saved(x)](const Tensor& grad) {
    if (!grad_enabled()) return map("elu", functor::EluGradient(), {grad, saved.get(), alpha});
    const Tensor wide = upcast(saved.get());
    // Unclamped, an exp that overflows on the side not taken would turn its gradient into NaN.
    return grad * where(wide > 0, 1, alpha * exp(clamp(wide, std::nullopt, 0)));
  };
  return record("elu", map("elu", functor::Elu(), {x, alpha}), {{x, gradient}});
}

Tensor gelu(const Tensor& x) {
  const auto gradient = [saved = Saved(x)](const Tensor& grad) {
    if (!grad_enabled()) return map("gelu", functor::GeluGradient(), {grad, saved.get()});
    const Tensor scaled = upcast(saved.get()) / std::numbers::sqrt2;
    return grad *
           (0.5 * (1 + erf(scaled)) + std::numbers::inv_sqrtpi * scaled * exp(-square(scaled)));
  };
  return record("gelu", map("gelu", functor::Gelu(), {x}), {{x, gradient}});
}

Tensor silu(const Tensor& x) {
  const auto gradient = [saved = Saved(x)](const Tensor& grad) {
    if (!grad_enabled()) return map("silu", functor::SiluGradient(), {grad, saved.get()});
    const Tensor wide = upcast(saved.get());
    const Tensor gate = sigmoid(wide);
    return grad * gate * (1 + wide * (1 - gate));
  };
  return record("silu", map("silu", functor::Silu(), {x}), {{x, gradient}});
}

Tensor sigmoid(const Tensor& x) { return squash("sigmoid", functor::Sigmoid(), x, 0); }
Tensor tanh(const Tensor& x) { return squash("tanh", functor::Tanh(), x, -1); }

Tensor softplus(const Tensor& x, double beta, double threshold) {
  require_floating("softplus", x);
  const auto gradient = [beta, threshold, saved = Saved(x)](const Tensor& grad) {
    const Tensor scaled = upcast(saved.get()) * beta;
    return grad * where(scaled > threshold, 1, sigmoid(scaled));
  };
  return record("softplus", map("softplus", functor::Softplus(), {x, beta, threshold}),
                {{x, gradient}});
}

}  // namespace gnn
