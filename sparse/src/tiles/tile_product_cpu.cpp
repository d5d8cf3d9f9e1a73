// A strip of rows by a panel of a few vectors is summed in registers. The tile is in cache already,
// so nothing is packed.

#include <algorithm>
#include <cmath>

#include "gnn/internal/backend/scalars.h"
#include "sparse/src/tiles/tile_product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/src/tiles/tile_product_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Three quarters of the registers hold sums.
constexpr int kSumRegisters = HWY_MAX_BYTES >= 64 ? 24 : 12;
constexpr int kWidestPanel = kSumRegisters / 6;

int64_t columns_of_panel(DType dtype, int64_t columns) {
  const int64_t lanes = dtype == DType::Float64 ? hn::MaxLanes(hn::ScalableTag<double>())
                                                : hn::MaxLanes(hn::ScalableTag<float>());
  return std::min<int64_t>(kWidestPanel, ceil_div(columns, lanes)) * lanes;
}

template <class T, int Vectors, bool Transposed>
HWY_NOINLINE void multiply_panel(const TileProduct& product, int64_t column) {
  const hn::ScalableTag<T> d;
  constexpr int kWidth = hn::MaxLanes(d), kRows = 8 * Vectors <= kSumRegisters ? 8 : 6;
  const int64_t a_row = Transposed ? 1 : product.a_row, a_step = Transposed ? product.a_step : 1;
  const bool is_packed = product.b_step == 0;
  const int64_t b_step =
      is_packed ? columns_of_panel(product.dtype, product.columns) : product.b_step;
  const int64_t out_row = product.out_row, addend_row = product.addend_row;
  for (int64_t first = 0; first < product.rows; first += kRows) {
    hn::Vec<decltype(d)> sums[kRows][Vectors];
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) sums[r][v] = hn::Zero(d);
    }
    const T* a = static_cast<const T*>(product.a) + first * a_row;
    const T* b = static_cast<const T*>(product.b) + (is_packed ? column * product.depth : column);
#pragma GCC unroll 2
    for (const T* end = b + product.depth * b_step; b != end; a += a_step, b += b_step) {
      hn::Vec<decltype(d)> right[Vectors];
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) right[v] = hn::LoadU(d, b + v * kWidth);
#pragma GCC unroll 8
      for (int r = 0; r < kRows; ++r) {
        const auto left = hn::Set(d, a[r * a_row]);
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) sums[r][v] = hn::MulAdd(left, right[v], sums[r][v]);
      }
    }
    if (product.addend != nullptr) {
      const T* addend = static_cast<const T*>(product.addend) + first * addend_row + column;
#pragma GCC unroll 8
      for (int r = 0; r < kRows; ++r, addend += addend_row) {
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) sums[r][v] += hn::LoadU(d, addend + v * kWidth);
      }
    }
    // Below this, a value becomes 0. No comparison holds for NaN, which so passes.
    const auto least = hn::Set(d, product.applies_relu ? T(0) : -T(INFINITY));
    T* out = static_cast<T*>(product.out) + first * out_row + column;
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r, out += out_row) {
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v)
        hn::StoreU(hn::IfThenZeroElse(hn::Lt(sums[r][v], least), sums[r][v]), d, out + v * kWidth);
    }
  }
}

template <class T, int Vectors = kWidestPanel>
void multiply_vectors(const TileProduct& product, int64_t column, int64_t vectors) {
  if constexpr (Vectors > 1) {
    if (vectors < Vectors) return multiply_vectors<T, Vectors - 1>(product, column, vectors);
  }
  product.a_step == 1 ? multiply_panel<T, Vectors, false>(product, column)
                      : multiply_panel<T, Vectors, true>(product, column);
}

// The last panel goes first, since its last vector may spill into the next row.
template <class T>
void multiply_panels(const TileProduct& product) {
  constexpr int64_t kWidth = hn::MaxLanes(hn::ScalableTag<T>()), kPanel = kWidestPanel * kWidth;
  for (int64_t column = (product.columns - 1) / kPanel * kPanel; column >= 0; column -= kPanel) {
    multiply_vectors<T>(product, column, ceil_div(product.columns - column, kWidth));
  }
}

void multiply_in_tile(const TileProduct& product) {
  product.dtype == DType::Float64 ? multiply_panels<double>(product)
                                  : multiply_panels<float>(product);
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(columns_of_panel);
HWY_EXPORT(multiply_in_tile);

int64_t TileProduct::panel_columns(DType dtype, int64_t columns) {
  return HWY_DYNAMIC_DISPATCH(columns_of_panel)(dtype, columns);
}

void TileProduct::multiply() const { HWY_DYNAMIC_DISPATCH(multiply_in_tile)(*this); }

}  // namespace gnn::detail
#endif
