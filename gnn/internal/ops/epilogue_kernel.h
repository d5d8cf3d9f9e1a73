#pragma once

#include "gnn/internal/backend/grid.h"
#include "gnn/internal/ops/random_kernel.h"

namespace gnn::detail {

/// Elementwise steps that follow a kernel, in this order. Each rounds as its own op would, so the
/// result is the same whether they are fused or not. All arrays are contiguous and of one type.
struct Epilogue {
  const void* addend = nullptr;
  const void* bias = nullptr;
  int64_t bias_width = 0;
  bool relu = false;
  bool drops = false;
  DropMask mask = {};
  /// The gradient of a ReLU: times `gate_scale` where this is positive, and 0 elsewhere.
  const void* gate = nullptr;
  float gate_scale = 1;

  GNN_HOST_DEVICE bool is_empty() const {
    return addend == nullptr && bias == nullptr && !relu && !drops && gate == nullptr;
  }

  /// On the CPU: applies the steps to the elements [first, first + count) of `out`. A kernel calls
  /// it on what it has just written, which is still in cache.
  void apply(void* out, DType dtype, int64_t first, int64_t count) const;
};

/// An epilogue as a pass of its own, in place.
struct EpilogueKernel {
  Epilogue epilogue;
  void* out;
  DType dtype;
  int64_t count;

  void run_cpu() const;
  void run_cuda() const;
};

/// The same pass over a matrix, which also sums each column of the result.
struct ColumnSumKernel {
  Epilogue epilogue;
  void* x;
  DType dtype;
  int64_t rows, columns;
  void* sums;
  DType sums_dtype;
  float divisor;
  GridScratch scratch;

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
