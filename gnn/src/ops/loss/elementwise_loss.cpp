#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"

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

Tensor error_of(std::string_view op, const Tensor& input, const Tensor& target,
                const LossOptions& options) {
  require_comparable(op, input, target);
  GNN_CHECK(!options.pos_weight.defined(), op, "takes no pos_weight");
  return upcast(input) - target;
}

Tensor reduced(const Tensor& losses, Reduction reduction) {
  if (reduction == Reduction::None) return losses;
  return reduction == Reduction::Sum ? sum(losses) : mean(losses);
}

}  // namespace

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  return reduced(square(error_of("mse_loss", input, target, options)), options.reduction);
}

Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  return reduced(abs(error_of("l1_loss", input, target, options)), options.reduction);
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const LossOptions& options) {
  constexpr std::string_view kOp = "binary_cross_entropy_with_logits";
  require_comparable(kOp, logits, target);
  const Tensor x = upcast(logits);
  const Tensor y = upcast(target);
  Tensor positive = y;
  if (const Tensor& weight = options.pos_weight; weight.defined()) {
    require_same_device(kOp, logits, weight);
    GNN_CHECK(broadcast_shapes(weight.shape(), y.shape()) == y.shape(), kOp,
              "pos_weight, {}, does not broadcast to the target, {}", describe(weight),
              describe(target));
    positive = y * upcast(weight);
  }
  // Two terms of one sign. The shorter softplus(x) - x y cancels where the model is right and sure.
  return reduced(positive * softplus(-x) + (1 - y) * softplus(x), options.reduction);
}

}  // namespace gnn
