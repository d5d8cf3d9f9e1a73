#pragma once

// The softmax over each row's entries, for each head, and its gradient.

#include <cfloat>

#include "gnn/internal/indexing/csr_view.h"
#include "gnn/internal/ops/random_kernel.h"

namespace gnn::detail {

/// leaky_relu(of_entries[entry] + of_columns[column] + of_rows[row]). All are [.., heads], and any
/// may be null.
struct EntryScores {
  CsrView csr;
  const int32_t* order;  ///< the entry at each sorted position; null if they are the same
  int64_t heads;
  const float *of_entries, *of_columns = nullptr, *of_rows = nullptr;
  float negative_slope = 1;

  GNN_HOST_DEVICE int64_t entry(int64_t k) const { return order != nullptr ? order[k] : k; }

  GNN_HOST_DEVICE float sum(int64_t row, int64_t k, int64_t head) const {
    float total = of_columns != nullptr ? of_columns[csr.column(k) * heads + head] : 0;
    if (of_rows != nullptr) total += of_rows[row * heads + head];
    return of_entries != nullptr ? total + of_entries[entry(k) * heads + head] : total;
  }

  /// `value` times the activation's derivative at `sum`.
  GNN_HOST_DEVICE float leak(float value, float sum) const {
    return sum > 0 ? value : value * negative_slope;
  }

  // With these two, a row of -infinity gives zeros. Any other's total is at least 1.
  GNN_HOST_DEVICE static float shift(float largest) {
    return largest < -FLT_MAX ? -FLT_MAX : largest;
  }
  GNN_HOST_DEVICE static float divisor(float total) { return total < 1 ? 1 : total; }
};

struct EdgeSoftmaxKernel {
  EntryScores scores;
  float* weights;  ///< [entries, heads], sorted
  /// The weights once more, or null: sorted and after dropout if `drops`, and else in the entries'
  /// own order. The mask goes by that order.
  float* copy;
  bool drops = false;
  DropMask mask = {};

  void run_cpu() const;
  void run_cuda() const;
};

/// Turns the gradient of `kept`, the weights after dropout, into that of the scores' sum.
struct EdgeSoftmaxGradientKernel {
  EntryScores scores;
  /// Whether these four are sorted, or else in the entries' own order. `out` may be `grad`.
  bool is_sorted;
  const float *weights, *kept, *grad;
  float* out;
  float* of_entries = nullptr;  ///< `out` in the entries' own order, or null
  float* of_rows = nullptr;     ///< its sum over each row, or null

  GNN_HOST_DEVICE int64_t place(int64_t k) const {
    return (is_sorted ? k : scores.entry(k)) * scores.heads;
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// inverse[order[k]] = k
struct InvertOrderKernel {
  const int32_t* order;
  int32_t* inverse;
  int64_t count;

  GNN_HOST_DEVICE void operator()(int64_t k) const { inverse[order[k]] = static_cast<int32_t>(k); }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
