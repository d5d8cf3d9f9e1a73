#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "gnn/src/core/tensor_impl.h"
#include "gnn/src/ops/copy.h"

namespace gnn {
namespace {

using namespace detail;

void require_comparable(std::string_view op, const Tensor& input, const Tensor& target) {
  require_same_device(op, input, target);
  GNN_CHECK(input.is_floating() && !is_integer(target.dtype()), op,
            "needs a floating input and a floating or bool target, got {} and {}; cast with "
            "to(DType::Float32)",
            describe(input), describe(target));
  GNN_CHECK(input.shape() == target.shape(), op,
            "the input, {}, and the target, {}, differ in shape; reshape() or expand() one",
            describe(input), describe(target));
}

Tensor reduced(const Tensor& losses, Reduction reduction) {
  if (reduction == Reduction::None) return losses;
  return reduction == Reduction::Sum ? sum(losses) : mean(losses);
}

}  // namespace

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  require_comparable("mse_loss", input, target);
  return reduced(square(widened(input) - target), options.reduction);
}

Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  require_comparable("l1_loss", input, target);
  return reduced(abs(widened(input) - target), options.reduction);
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const LossOptions& options) {
  require_comparable("binary_cross_entropy_with_logits", logits, target);
  const Tensor x = widened(logits);
  const Tensor y = widened(target);
  // Two terms of one sign. The shorter softplus(x) - x y cancels where the model is right and sure.
  return reduced(y * softplus(-x) + (1 - y) * softplus(x), options.reduction);
}

}  // namespace gnn
