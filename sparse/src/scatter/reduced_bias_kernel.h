#pragma once

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// out = x + bias times the size of the row's group, or for a mean times 1 unless that is empty.
struct ReducedBiasKernel {
  const int32_t* offsets;
  bool mean;
  const void *x, *bias;
  void* out;
  DType x_dtype, bias_dtype, out_dtype;
  int64_t count, row_width, features;

  GNN_HOST_DEVICE float factor(int64_t element) const {
    const int64_t row = element / row_width;
    const int32_t members = offsets[row + 1] - offsets[row];
    return static_cast<float>(mean ? smaller(members, 1) : members);
  }

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const auto term = load_as<float>(bias, bias_dtype, i % features);
    store_as(out, out_dtype, i, load_as<float>(x, x_dtype, i) + factor(i) * term);
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
