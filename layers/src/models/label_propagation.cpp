#include <gnn/core/guards.h>
#include <gnn/core/require.h>
#include <gnn/indexing/count.h>
#include <gnn/indexing/gather.h>
#include <gnn/indexing/put.h>
#include <gnn/layers/checks.h>
#include <gnn/layers/conv/gcn_norm.h>
#include <gnn/models/label_propagation.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/in_place.h>
#include <gnn/ops/math.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>

namespace gnn {
namespace {

constexpr std::string_view kLabelPropagationOp = "LabelPropagation";
constexpr std::string_view kCorrectAndSmoothOp = "CorrectAndSmooth";

bool holds_classes(const Tensor& y) {
  return y.defined() && is_integer(y.dtype()) && y.dim() > 0 && y.size(0) == y.numel();
}

// [N, 1]
Tensor known_nodes(std::string_view op, const Tensor& mask, int64_t nodes) {
  require(mask.defined() && (mask.dtype() == DType::Bool ? mask.shape() == Shape{nodes}
                                                         : is_integer(mask.dtype())),
          op, "needs a mask or an index of the {} nodes, got {}", nodes, mask);
  return (mask.dtype() == DType::Bool ? mask : index_to_mask(mask, nodes)).unsqueeze(1);
}

// `y_soft`, upcast, with the true labels at the nodes of `mask`.
Tensor with_truth(const Tensor& y_soft, const Tensor& y_true, const Tensor& mask,
                  const EdgeIndex& edges) {
  require_rows(kCorrectAndSmoothOp, y_soft, edges.num_nodes(), kAnyChannels);
  known_nodes(kCorrectAndSmoothOp, mask, edges.num_nodes());
  const Tensor nodes = mask.dtype() == DType::Bool ? mask_to_index(mask) : mask;
  const Tensor rows =
      holds_classes(y_true) ? one_hot(flatten(y_true), y_soft.size(1)).to(y_soft.dtype()) : y_true;
  require_rows(kCorrectAndSmoothOp, rows, nodes.numel(), y_soft.size(1),
               "node of the mask in y_true");
  return index_put(upcast(y_soft), {nodes}, rows);
}

}  // namespace

LabelPropagation::LabelPropagation(int64_t num_layers, double alpha)
    : num_layers_(num_layers), alpha_(require_fraction(kLabelPropagationOp, "alpha", alpha)) {
  require(num_layers >= 0, kLabelPropagationOp, "num_layers must not be negative, got {}",
          num_layers);
}

Tensor LabelPropagation::forward(const Tensor& y, const EdgeIndex& edges, const Tensor& mask,
                                 const Tensor& edge_weight, const PostStep& post_step) const {
  const NoGradGuard no_grad;
  const AutocastGuard many_small_steps(std::nullopt);
  Tensor labels = y;
  if (holds_classes(y)) {
    const Tensor classes = flatten(y);
    labels = (one_hot(maximum(classes, 0)) * (classes >= 0).unsqueeze(1)).to(DType::Float32);
  }
  require_rows(kLabelPropagationOp, labels, edges.num_nodes(), kAnyChannels);
  require_edge_weights(kLabelPropagationOp, edges, edge_weight);
  Tensor out = upcast(labels);
  if (mask.defined()) out = where(known_nodes(kLabelPropagationOp, mask, out.size(0)), out, 0);

  const Tensor rest = (1 - alpha_) * out;
  const Tensor weights =
      alpha_ *
      (edge_weight.defined()
           ? edge_weight.to(out.dtype())
           : gcn_norm(edges, {}, {.add_self_loops = false, .dtype = out.dtype()}).edge_attr);
  for (int64_t layer = 0; layer < num_layers_; ++layer) {
    out = add_into(
        propagate(edges, [&](const Edges& e) { return e.source(out) * e.edge(weights); }), rest);
    out = post_step ? post_step(out) : clamp(out, 0, 1);
  }
  return out.to(labels.dtype());
}

CorrectAndSmooth::CorrectAndSmooth(int64_t num_correction_layers, double correction_alpha,
                                   int64_t num_smoothing_layers, double smoothing_alpha,
                                   const Options& options)
    : prop1(add<LabelPropagation>("prop1", num_correction_layers, correction_alpha)),
      prop2(add<LabelPropagation>("prop2", num_smoothing_layers, smoothing_alpha)),
      options_(options) {}

Tensor CorrectAndSmooth::correct(const Tensor& y_soft, const Tensor& y_true, const Tensor& mask,
                                 const EdgeIndex& edges, const Tensor& edge_weight) const {
  constexpr double kLargestScale = 1000;
  const NoGradGuard no_grad;
  const Tensor error = with_truth(y_soft, y_true, mask, edges) - y_soft;
  const Tensor is_known = known_nodes(kCorrectAndSmoothOp, mask, edges.num_nodes());
  const Tensor spread = prop1(error, edges, {}, edge_weight, [&](const Tensor& step) {
    return options_.autoscale ? clamp(step, -1, 1) : where(is_known, error, step);
  });
  if (!options_.autoscale) return (y_soft + options_.scale * spread).to(y_soft.dtype());
  const Tensor scale = sum(abs(error)) / y_true.size(0) / sum(abs(spread), 1, true);
  // NaN, from no error at all, fails the comparison too.
  return (y_soft + where(scale <= kLargestScale, scale, 1) * spread).to(y_soft.dtype());
}

Tensor CorrectAndSmooth::smooth(const Tensor& y_soft, const Tensor& y_true, const Tensor& mask,
                                const EdgeIndex& edges, const Tensor& edge_weight) const {
  const NoGradGuard no_grad;
  return prop2(with_truth(y_soft, y_true, mask, edges), edges, {}, edge_weight).to(y_soft.dtype());
}

}  // namespace gnn
