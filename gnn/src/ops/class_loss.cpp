#include <gnn/autograd/record.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/reduce.h>

#include "gnn/src/backend/dispatch.h"
#include "gnn/src/core/tensor_impl.h"
#include "gnn/src/ops/class_loss_kernel.h"
#include "gnn/src/ops/copy.h"
#include "gnn/src/ops/softmax.h"

namespace gnn {
namespace {

using namespace detail;

// Picking each row's labelled score, and placing a value there, are each other's gradient.
struct LabelledScores {
  Saved labels;
  int64_t classes, ignored;
  DType dtype;

  Labels view() const {
    return {address<int64_t>(labels.get()), labels.get().numel(), classes, ignored};
  }

  Tensor terms_of(const Tensor& scores) const {
    const Tensor rows = packed(scores);
    Tensor terms = empty({2, scores.size(0)}, DType::Float32, scores.device());
    run(scores.device(), PickKernel{view(), address(rows), scores.dtype(), address<float>(terms)});
    return terms;
  }

  Tensor place(const Tensor& terms) const {
    const Tensor values = packed(terms, DType::Float32);
    const Tensor scores = zeros({terms.numel(), classes}, dtype, terms.device());
    run(terms.device(), PlaceKernel{view(), address<float>(values), address(scores), dtype});
    return record("nll_loss", scores,
                  {{terms, [*this](const Tensor& grad) { return picked(grad, terms_of(grad)); }}});
  }

  Tensor picked(const Tensor& scores, const Tensor& terms) const {
    return record("nll_loss", terms[0],
                  {{scores, [*this](const Tensor& grad) { return place(grad); }}});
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

Tensor class_loss(std::string_view op, const Tensor& log_probs, const Tensor& labels,
                  const ClassLossOptions& options) {
  const LabelledScores labelled{Saved(packed(labels, DType::Int64)), log_probs.size(1),
                                options.ignore_index, log_probs.dtype()};
  const Tensor terms = labelled.terms_of(log_probs);
  const Tensor count = sum(terms[1]);
  if (!is_capturing() && std::isnan(count.item())) {
    report_bad_label(op, labels, labelled.classes, labelled.ignored);
  }
  Tensor losses = labelled.picked(log_probs, terms);
  if (options.reduction == Reduction::None) return losses;
  return options.reduction == Reduction::Sum ? sum(losses) : sum(losses) / count;
}

}  // namespace

Tensor nll_loss(const Tensor& log_probs, const Tensor& labels, const ClassLossOptions& options) {
  require_labelled_scores("nll_loss", log_probs, labels);
  return class_loss("nll_loss", log_probs, labels, options);
}

Tensor cross_entropy(const Tensor& logits, const Tensor& labels, const ClassLossOptions& options) {
  require_labelled_scores("cross_entropy", logits, labels);
  return class_loss("cross_entropy", log_softmax_as(logits, DType::Float32), labels, options);
}

}  // namespace gnn
