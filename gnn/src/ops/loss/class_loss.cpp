#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/reduce.h>
#include <gnn/ops/softmax.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/grid_scratch.h"
#include "gnn/src/ops/loss/class_loss_kernel.h"

namespace gnn {
namespace {

using namespace detail;

/// A class loss's operands, contiguous, and what its forward pass keeps for its gradient.
struct LabelledScores {
  Saved scores, labels, class_weights;
  int64_t ignored;
  Reduction reduction;
  Tensor normalizers, total_weight;

  LabelledRows view(bool with_softmax) const {
    const Tensor& rows = scores.get();
    return {.scores = address(rows),
            .dtype = rows.dtype(),
            .rows = rows.size(0),
            .classes = rows.size(1),
            .labels = address<int64_t>(labels.get()),
            .ignored = ignored,
            .class_weights = address<float>(class_weights.get()),
            .normalizers = with_softmax ? address<float>(normalizers) : nullptr};
  }

  Tensor loss() const {
    const Device device = total_weight.device();
    const Shape& shape = scores.get().shape();
    const Tensor losses =
        reduction == Reduction::None ? empty({shape[0]}, DType::Float32, device) : Tensor();
    const Tensor sum = empty({}, DType::Float32, device);
    const ColumnScratch scratch(device, 2 * shape[0] * shape[1], 1, 2);
    run(device, ClassLossKernel{view(true), address<float>(losses), address<float>(sum),
                                address<float>(total_weight), reduction == Reduction::Mean,
                                scratch.view()});
    return losses.defined() ? losses : sum;
  }

  Tensor run_gradient(const Tensor& grad, bool with_softmax, DType dtype) const {
    const Tensor factors = contiguous(grad, DType::Float32);
    Tensor out = empty(scores.get().shape(), dtype, grad.device());
    run(grad.device(), ClassLossGradientKernel{
                           view(with_softmax), address<float>(factors), grad.dim() > 0,
                           reduction == Reduction::Mean ? address<float>(total_weight) : nullptr,
                           address(out), dtype});
    return out;
  }

  Tensor gradient(const Tensor& grad) const {
    if (!grad_enabled()) return run_gradient(grad, true, scores.get().dtype());
    Tensor derivatives =
        run_gradient(ones({}, DType::Float32, grad.device()), false, DType::Float32);
    if (normalizers.defined())
      derivatives = derivatives - softmax(upcast(scores.get())) * sum(derivatives, 1, true);
    return derivatives * (grad.dim() > 0 ? grad.unsqueeze(1) : grad);
  }
};

void require_labelled_scores(std::string_view op, const Tensor& scores, const Tensor& labels) {
  require_floating(op, scores);
  require_same_device(op, scores, labels);
  GNN_CHECK(is_integer(labels.dtype()), op, "labels must be int64 or int32 class numbers, got {}",
            describe(labels));
  GNN_CHECK(scores.dim() == 2 && labels.shape() == Shape{scores.size(0)}, op,
            "needs scores [n, classes] and labels [n], got {} and {}", describe(scores),
            describe(labels));
}

void report_bad_label(std::string_view op, const Tensor& labels, int64_t classes, int64_t ignored) {
  const std::vector<int64_t> values = labels.to_vector<int64_t>();
  for (size_t row = 0; row < values.size(); ++row) {
    GNN_CHECK(values[row] == ignored || (values[row] >= 0 && values[row] < classes), op,
              "label {} in row {} is outside [0, {}); give the model more outputs, or name the "
              "label in ignore_index",
              values[row], row, classes);
  }
}

Tensor checked_weights(std::string_view op, const Tensor& weight, const Tensor& scores) {
  if (!weight.defined()) return {};
  GNN_CHECK(weight.is_floating() && weight.shape() == Shape{scores.size(1)}, op,
            "the weight, {}, needs one floating number for each of the {} classes",
            describe(weight), scores.size(1));
  require_same_device(op, scores, weight);
  return contiguous(weight, accumulator_of(scores.dtype()));
}

/// The total weight is NaN if a label is out of range.
void check_labels(std::string_view op, const Tensor& labels, int64_t classes, int64_t ignored,
                  const Tensor& total_weight) {
  const auto check = [&] {
    if (std::isnan(total_weight.item())) report_bad_label(op, labels, classes, ignored);
    return true;
  };
  // The check waits for a GPU, so labels that stay the same are checked once.
  if (!labels.device().is_cuda() || (storage_of(labels).exposed && !is_capturing())) {
    check();
  } else if (!is_capturing()) {
    TensorImpl::of(labels).derived.get<bool>(fmt::format("labels below {} or {}", classes, ignored),
                                             Device::cpu(), check, storage_of(labels).version);
  }
}

/// For float64, which the fused kernels lack.
Tensor composed_class_loss(std::string_view op, const Tensor& scores, const Tensor& labels,
                           const ClassLossOptions& options, bool with_softmax) {
  const Tensor counts = (labels != options.ignore_index).unsqueeze(1);
  const Tensor is_label = (labels.unsqueeze(1) == arange(scores.size(1), scores.device())) & counts;
  const Tensor factors = options.weight.defined() ? checked_weights(op, options.weight, scores)
                                                  : ones({1}, scores.dtype(), scores.device());
  const Tensor weights =
      where(any(is_label, 1) == counts.squeeze(1), sum(where(is_label, factors, 0), 1), NAN);
  const Tensor total_weight = sum(weights);
  check_labels(op, labels, scores.size(1), options.ignore_index, total_weight);
  const Tensor kept = where(counts, scores, 0);
  Tensor losses = weights * sum(where(is_label, with_softmax ? -log_softmax(kept) : -kept, 0), 1);
  if (options.reduction == Reduction::None) return losses;
  return options.reduction == Reduction::Sum ? sum(losses) : sum(losses) / total_weight;
}

/// What the mean over these labels divides by.
Tensor weight_of_labels(const Tensor& labels, const ClassLossOptions& options, DType dtype) {
  const Tensor counts = labels != options.ignore_index;
  if (!options.weight.defined()) return sum(counts).to(dtype);
  const Tensor classes = arange(options.weight.numel(), labels.device());
  return sum(where((labels.unsqueeze(1) == classes) & counts.unsqueeze(1),
                   options.weight.detach().to(dtype), 0));
}

Tensor class_loss(std::string_view op, const Tensor& scores, const Tensor& labels,
                  const ClassLossOptions& options, bool with_softmax) {
  require_labelled_scores(op, scores, labels);
  GNN_CHECK(options.reduction != Reduction::BatchMean, op,
            "takes Mean, Sum or None as its reduction");
  if (const RowSetPtr rows = rows_of(is_part(scores) ? scores : labels)) {
    ClassLossOptions on_rank = options;
    if (options.reduction == Reduction::Mean) on_rank.reduction = Reduction::Sum;
    const Tensor own_labels = rows_in(op, labels, *rows);
    const Tensor own =
        class_loss(op, rows_in(op, scores, *rows), own_labels, on_rank, with_softmax);
    if (options.reduction == Reduction::None) return make_part(rows, own);
    Tensor total = sum_of_ranks(own);
    if (options.reduction == Reduction::Sum) return total;
    return total / sum_of_ranks(weight_of_labels(own_labels, options, own.dtype()));
  }
  if (scores.dtype() == DType::Float64)
    return composed_class_loss(op, scores, labels, options, with_softmax);
  const Device device = scores.device();
  const LabelledScores labelled{
      .scores = Saved(scores.contiguous()),
      .labels = Saved(contiguous(labels, DType::Int64)),
      .class_weights = Saved(checked_weights(op, options.weight, scores)),
      .ignored = options.ignore_index,
      .reduction = options.reduction,
      .normalizers = with_softmax ? empty({scores.size(0), 2}, DType::Float32, device) : Tensor(),
      .total_weight = empty({}, DType::Float32, device)};
  const Tensor loss = labelled.loss();
  check_labels(op, labels, scores.size(1), options.ignore_index, labelled.total_weight);
  return record(op, loss,
                {{scores, [labelled](const Tensor& grad) { return labelled.gradient(grad); }}});
}

}  // namespace

Tensor nll_loss(const Tensor& log_probs, const Tensor& labels, const ClassLossOptions& options) {
  return class_loss("nll_loss", log_probs, labels, options, false);
}

Tensor cross_entropy(const Tensor& logits, const Tensor& labels, const ClassLossOptions& options) {
  return class_loss("cross_entropy", logits, labels, options, true);
}

}  // namespace gnn
