// Products in float64. A thread takes a block of the result. It packs the right factor a panel at a
// time, and sums a tile of six rows by that panel in registers.

#include <algorithm>

#include "gnn/internal/backend/parallel.h"
#include "gnn/src/ops/matmul/matmul_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gnn/src/ops/matmul/matmul_double_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::ScalableTag<double>;
constexpr int64_t kDoubleLanes = hn::MaxLanes(Doubles());
constexpr int kTileRows = 6, kTileVectors = kDoubleLanes >= 8 ? 4 : 2;
constexpr int64_t kTileColumns = kTileVectors * kDoubleLanes, kTileDepth = 128;

struct DoubleMatrix {
  DoubleMatrix(const GemmOperand& operand, int64_t item)
      : data(static_cast<const double*>(operand.data) + item * operand.batch_stride),
        down(operand.transposed ? 1 : operand.leading),
        across(operand.transposed ? operand.leading : 1) {}

  const double* at(int64_t row, int64_t column) const {
    return data + row * down + column * across;
  }

  const double* data;
  int64_t down, across;
};

/// Rows past `rows` repeat the last one.
HWY_INLINE void sum_double_tile(const DoubleMatrix& a, const double* first, int64_t rows,
                                const double* panel, int64_t depth, double* tile) {
  const Doubles d;
  const double* left[kTileRows];
  hn::Vec<Doubles> sums[kTileRows][kTileVectors];
  for (int r = 0; r < kTileRows; ++r) {
    left[r] = first + std::min<int64_t>(r, rows - 1) * a.down;
    for (auto& sum : sums[r]) sum = hn::Zero(d);
  }
  for (int64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 6
    for (int r = 0; r < kTileRows; ++r) {
      const auto factor = hn::Set(d, left[r][k * a.across]);
#pragma GCC unroll 4
      for (int v = 0; v < kTileVectors; ++v) {
        const auto right = hn::Load(d, panel + k * kTileColumns + v * kDoubleLanes);
        sums[r][v] = hn::MulAdd(factor, right, sums[r][v]);
      }
    }
  }
#pragma GCC unroll 6
  for (int r = 0; r < kTileRows; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < kTileVectors; ++v)
      hn::Store(sums[r][v], d, tile + r * kTileColumns + v * kDoubleLanes);
  }
}

void multiply_double_block(const GemmKernel& gemm, int64_t item, int64_t top, int64_t bottom,
                           int64_t left, int64_t right) {
  const DoubleMatrix a(gemm.a, item), b(gemm.b, item);
  const auto* bias = static_cast<const double*>(gemm.bias);
  double* out = static_cast<double*>(gemm.out) + item * gemm.m * gemm.n;
  for (int64_t row = top; row < bottom; ++row) {
    for (int64_t c = left; c < right; ++c) out[row * gemm.n + c] = bias != nullptr ? bias[c] : 0;
  }
  HWY_ALIGN double panel[kTileDepth * kTileColumns], tile[kTileRows * kTileColumns];
  for (int64_t first = 0; first < gemm.k; first += kTileDepth) {
    const int64_t depth = std::min(kTileDepth, gemm.k - first);
    for (int64_t column = left; column < right; column += kTileColumns) {
      const int64_t width = std::min(kTileColumns, right - column);
      for (int64_t k = 0; k < depth; ++k) {
        const double* from = b.at(first + k, column);
        for (int64_t c = 0; c < width; ++c) panel[k * kTileColumns + c] = from[c * b.across];
        std::fill_n(panel + k * kTileColumns + width, kTileColumns - width, 0);
      }
      for (int64_t row = top; row < bottom; row += kTileRows) {
        const int64_t rows = std::min<int64_t>(kTileRows, bottom - row);
        sum_double_tile(a, a.at(row, first), rows, panel, depth, tile);
        for (int64_t r = 0; r < rows; ++r) {
          double* __restrict sums = out + (row + r) * gemm.n + column;
#pragma omp simd
          for (int64_t c = 0; c < width; ++c) sums[c] += tile[r * kTileColumns + c];
        }
      }
    }
  }
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(multiply_double_block);

void multiply_doubles(const GemmKernel& gemm) {
  constexpr int64_t kRows = 192, kColumns = 128, kTaskProducts = int64_t{1} << 17;
  const int64_t down = ceil_div(gemm.m, kRows), across = ceil_div(gemm.n, kColumns);
  const int64_t products = std::min(gemm.m, kRows) * std::min(gemm.n, kColumns) * gemm.k;
  parallel_tasks(gemm.batch * down * across, std::max<int64_t>(1, kTaskProducts / products),
                 [&](int64_t task, int) {
                   const int64_t top = task / across % down * kRows,
                                 left = task % across * kColumns;
                   const int64_t bottom = std::min(gemm.m, top + kRows);
                   const int64_t right = std::min(gemm.n, left + kColumns);
                   const auto multiply = HWY_DYNAMIC_DISPATCH(multiply_double_block);
                   multiply(gemm, task / (down * across), top, bottom, left, right);
                 });
}

}  // namespace gnn::detail
#endif
