#include <gnn/autograd/record.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/loss.h"
#include "gnn/internal/ops/map.h"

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

}  // namespace

Tensor detail::reduced_loss(const Tensor& losses, Reduction reduction) {
  if (reduction == Reduction::None) return losses;
  if (reduction == Reduction::BatchMean && losses.dim() > 0) return sum(losses) / losses.size(0);
  return reduction == Reduction::Mean ? mean(losses) : sum(losses);
}

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  return reduced_loss(square(error_of("mse_loss", input, target, options)), options.reduction);
}

Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  return reduced_loss(abs(error_of("l1_loss", input, target, options)), options.reduction);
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
  return reduced_loss(positive * softplus(-x) + (1 - y) * softplus(x), options.reduction);
}

Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberLossOptions& options) {
  const double delta = options.delta;
  GNN_CHECK(delta > 0, "huber_loss", "delta must be above 0, got {}", delta);
  require_comparable("huber_loss", input, target);
  const Tensor x = upcast(input);
  const auto gradient = [delta](const Tensor& own, const Tensor& other) {
    return [delta, a = Saved(own), b = Saved(other)](const Tensor& grad) {
      return grad * clamp(upcast(a.get()) - b.get(), -delta, delta);
    };
  };
  const Tensor losses =
      record("huber_loss", map("huber_loss", functor::Huber(), {x, target, delta}),
             {{x, gradient(x, target)}, {target, gradient(target, x)}});
  return reduced_loss(losses, options.reduction);
}

Tensor smooth_l1_loss(const Tensor& input, const Tensor& target,
                      const SmoothL1LossOptions& options) {
  GNN_CHECK(options.beta >= 0, "smooth_l1_loss", "beta must not be negative, got {}", options.beta);
  require_comparable("smooth_l1_loss", input, target);
  if (options.beta == 0) return l1_loss(input, target, {options.reduction});
  return huber_loss(input, target, {options.beta, options.reduction}) / options.beta;
}

Tensor kl_div(const Tensor& log_probs, const Tensor& target, const KLDivOptions& options) {
  require_comparable("kl_div", log_probs, target);
  const Tensor given = upcast(target);
  if (options.log_target) return reduced_loss(exp(given) * (given - log_probs), options.reduction);
  const Saved probabilities(given), logs(log_probs);
  const auto of_target = [=](const Tensor& grad) {
    const Tensor is_absent = probabilities.get() == 0;
    return where(is_absent, 0,
                 grad * (log(where(is_absent, 1, probabilities.get())) + 1 - logs.get()));
  };
  const auto of_logs = [=](const Tensor& grad) { return -grad * probabilities.get(); };
  const Tensor losses = map("kl_div", functor::Divergence(), {log_probs, given});
  return reduced_loss(record("kl_div", losses, {{log_probs, of_logs}, {given, of_target}}),
                      options.reduction);
}

Tensor margin_ranking_loss(const Tensor& a, const Tensor& b, const Tensor& target,
                           const MarginLossOptions& options) {
  constexpr std::string_view kOp = "margin_ranking_loss";
  const Tensor lead = error_of(kOp, a, b, {});
  const Tensor signs = target.to(lead.dtype());
  require_comparable(kOp, a, signs);
  return reduced_loss(clamp(options.margin - signs * lead, 0), options.reduction);
}

}  // namespace gnn
