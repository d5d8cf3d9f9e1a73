#include "layers/src/explain/algorithms.h"

#include <gnn/backprop/grad.h>
#include <gnn/core/guards.h>
#include <gnn/core/require.h>
#include <gnn/indexing/gather.h>
#include <gnn/indexing/put.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>

#include <cmath>

namespace gnn::detail {
namespace {

template <class Function>
Masks each_mask(const Masks& masks, const Function& function) {
  Masks results;
  for (size_t i = 0; i < masks.size(); ++i) {
    if (masks[i].defined()) results[i] = function(i);
  }
  return results;
}

Masks gradients_at(const Masks& point, const MaskObjective& objective) {
  const GradModeGuard records(true);
  const Masks leaves =
      each_mask(point, [&](size_t i) { return point[i].detach().requires_grad_(); });
  std::vector<Tensor> inputs;
  std::ranges::copy_if(leaves, std::back_inserter(inputs), &Tensor::defined);
  const Tensor value = objective(leaves);
  require(value.requires_grad(), "Explainer", "the model's output has no gradient for the masks");
  const std::vector<Tensor> found = grad(std::vector{value}, inputs);
  return each_mask(point, [&](size_t i) { return i == kNodeMask ? found.front() : found.back(); });
}

/// The optimizers are in a later folder, and take Parameters.
struct MaskAdam {
  Tensor step(const Tensor& gradient, double lr) {
    constexpr double kBeta1 = 0.9, kBeta2 = 0.999;
    ++steps;
    first = (1 - kBeta1) * gradient + (steps == 1 ? Operand(0) : kBeta1 * first);
    second = (1 - kBeta2) * square(gradient) + (steps == 1 ? Operand(0) : kBeta2 * second);
    return first * (lr / (1 - std::pow(kBeta1, steps))) /
           (sqrt(second / (1 - std::pow(kBeta2, steps))) + 1e-8);
  }

  Tensor first, second;
  int64_t steps = 0;
};

}  // namespace

Masks learn_masks(const GNNExplainer& options, const MaskObjective& loss, const Masks& whole,
                  int64_t nodes) {
  const double spreads[] = {0.1, std::sqrt(2.0 / static_cast<double>(std::max<int64_t>(nodes, 1)))};
  const Masks drawn = each_mask(whole, [&](size_t i) {
    return spreads[i] * randn(whole[i].shape(), whole[i].device()).to(whole[i].dtype());
  });
  const Masks start = each_mask(whole, [&](size_t i) { return sigmoid(drawn[i]); });
  // Only what reaches the prediction is trained, which is seldom much of a graph.
  const Masks derivatives = gradients_at(start, loss);
  const Masks live = each_mask(whole, [&](size_t i) { return mask_to_index(derivatives[i] != 0); });
  const auto placed = [&](const Masks& base, const Masks& logits) {
    return each_mask(whole,
                     [&](size_t i) { return index_put(base[i], {live[i]}, sigmoid(logits[i])); });
  };
  const auto objective = [&](const Masks& logits) {
    Tensor total = loss(placed(start, logits));
    for (size_t i = 0; i < logits.size(); ++i) {
      if (!logits[i].defined() || logits[i].numel() == 0) continue;
      const Tensor mask = sigmoid(logits[i]);
      const Tensor entropy = mean(softplus(logits[i]) - logits[i] * mask);
      total += i == kEdgeMask
                   ? options.edge_size * sum(mask) + options.edge_ent * entropy
                   : options.node_feat_size * mean(mask) + options.node_feat_ent * entropy;
    }
    return total;
  };

  Masks logits = each_mask(whole, [&](size_t i) { return drawn[i][live[i]]; });
  std::array<MaskAdam, 2> adams;
  for (int64_t epoch = 0; epoch < options.epochs; ++epoch) {
    const Masks gradients = gradients_at(logits, objective);
    logits = each_mask(
        whole, [&](size_t i) { return logits[i] - adams[i].step(gradients[i], options.lr); });
  }
  return placed(each_mask(whole, [&](size_t i) { return zeros_like(whole[i]); }), logits);
}

Masks integrate_gradients(const IntegratedGradients& options, const MaskObjective& output,
                          const Masks& whole) {
  const auto steps = static_cast<double>(options.n_steps);
  Masks totals = each_mask(whole, [&](size_t i) { return zeros_like(whole[i]); });
  for (int64_t step = 0; step < options.n_steps; ++step) {
    const double share = (static_cast<double>(step) + 0.5) / steps;
    const Masks gradients =
        gradients_at(each_mask(whole, [&](size_t i) { return share * whole[i]; }), output);
    totals = each_mask(whole, [&](size_t i) { return totals[i] + gradients[i] / steps; });
  }
  return totals;
}

}  // namespace gnn::detail
