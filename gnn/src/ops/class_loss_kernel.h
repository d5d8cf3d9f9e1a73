#pragma once

#include "gnn/src/backend/math.h"
#include "gnn/src/backend/scalars.h"

namespace gnn::detail {

struct Labels {
  const int64_t* label;
  int64_t rows, classes, ignored;

  GNN_HOST_DEVICE bool counts(int64_t row) const {
    return label[row] != ignored && label[row] >= 0 && label[row] < classes;
  }
};

/// terms[0][row] = -scores[row][label], and terms[1][row] = 1; both are 0 for an ignored label. A
/// label out of range makes both NaN: a captured step cannot stop to throw.
struct PickKernel {
  Labels labels;
  const void* scores;
  DType dtype;
  float* terms;

  GNN_HOST_DEVICE void operator()(int64_t row) const {
    const int64_t label = labels.label[row];
    const float otherwise = label == labels.ignored ? 0 : NAN;
    const bool counts = labels.counts(row);
    terms[row] = counts ? -load_as<float>(scores, dtype, row * labels.classes + label) : otherwise;
    terms[labels.rows + row] = counts ? 1 : otherwise;
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// scores[row][label] = -terms[row], the other scores being zero already.
struct PlaceKernel {
  Labels labels;
  const float* terms;
  void* scores;
  DType dtype;

  GNN_HOST_DEVICE void operator()(int64_t row) const {
    if (labels.counts(row)) {
      store_as(scores, dtype, row * labels.classes + labels.label[row], -terms[row]);
    }
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
