#pragma once

#include "gnn/internal/backend/grid.h"
#include "gnn/internal/backend/math.h"
#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// Contiguous scores [rows, classes] with a label for each row.
struct LabelledRows {
  const void* scores;
  DType dtype;
  int64_t rows, classes;
  const int64_t* labels;
  int64_t ignored;
  const float* class_weights;  ///< null if all are 1
  /// [rows, 2]: each row's largest score, and the log of the sum of exp(score - largest). Null if
  /// the scores are log-probabilities already.
  float* normalizers;

  GNN_HOST_DEVICE bool counts(int64_t row) const {
    return labels[row] != ignored && labels[row] >= 0 && labels[row] < classes;
  }

  /// 0 for an ignored label, and NaN for one out of range: a captured step cannot stop to throw.
  GNN_HOST_DEVICE float weight(int64_t row) const {
    if (!counts(row)) return labels[row] == ignored ? 0 : NAN;
    return class_weights != nullptr ? class_weights[labels[row]] : 1;
  }

  GNN_HOST_DEVICE float loss(int64_t row, float largest, float log_total) const {
    if (!counts(row)) return weight(row);
    const auto score = load_as<float>(scores, dtype, row * classes + labels[row]);
    return weight(row) * (log_total - (score - largest));
  }
};

/// Each row's weighted loss, their sum, and the sum of their weights.
struct ClassLossKernel {
  LabelledRows in;
  float* losses;  ///< [rows], or null
  float* loss;
  float* total_weight;
  bool mean;
  GridScratch scratch;

  GNN_HOST_DEVICE void finish(float sum, float weight) const {
    *loss = mean ? sum / weight : sum;
    *total_weight = weight;
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// out = grad * weight * (softmax(scores) - one-hot label); with no normalizers, the softmax is 0.
struct ClassLossGradientKernel {
  LabelledRows in;
  const float* grad;
  bool grad_for_each_row;
  const float* total_weight;  ///< divides; null if the loss is no mean
  void* out;
  DType out_dtype;

  GNN_HOST_DEVICE float factor(int64_t row) const {
    if (in.labels[row] == in.ignored) return 0;
    const float weighted = in.weight(row) * grad[grad_for_each_row ? row : 0];
    return total_weight != nullptr ? weighted / *total_weight : weighted;
  }

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t row = i / in.classes;
    float share = i % in.classes == in.labels[row] ? -1 : 0;
    if (in.normalizers != nullptr && in.counts(row)) {
      const float* normalizer = in.normalizers + 2 * row;
      share += expf(load_as<float>(in.scores, in.dtype, i) - normalizer[0] - normalizer[1]);
    }
    store_as(out, out_dtype, i, share == 0 && in.counts(row) ? 0 : share * factor(row));
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
