// Goto's method. A strip of six rows stays in L1 while the right factor's panels stream by from L2,
// and a tile of six rows by one panel is summed in registers.

#include <algorithm>

#include "gnn/internal/backend/tiles.h"
#include "gnn/src/ops/matmul/gemm_block.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gnn/src/ops/matmul/gemm_block_cpu.cpp"
#include <hwy/foreach_target.h>

#include "gnn/internal/backend/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

// Three quarters of the registers hold sums.
constexpr int kPanelVectors = kLanes >= 16 ? 4 : 2;
constexpr int64_t kPanel = kPanelVectors * kLanes;

/// The last panel has only as many vectors as it needs, and is filled up with zeros.
HWY_INLINE int64_t panel_width(int64_t columns_left) {
  return std::min(kPanel, ceil_div(columns_left, kLanes) * kLanes);
}

void pack_panels(const MatrixBlock& b, float* panels) {
  HWY_ALIGN float line[kLongestBlock];
  const int64_t depth = b.rows, whole = b.columns / kPanel * kPanel;
  const int64_t last_width = panel_width(b.columns - whole);
  if (b.columns % kLanes != 0) std::fill_n(panels + whole * depth, depth * last_width, 0.0F);
  if (b.transposed) {
    for (int64_t column = 0; column < b.columns; ++column) {
      const float* from = read_tile(b.data, b.dtype, b.first + column * b.leading, depth, line);
      const int64_t width = column < whole ? kPanel : last_width;
      float* to = panels + column / kPanel * kPanel * depth + column % kPanel;
      for (int64_t k = 0; k < depth; ++k) to[k * width] = from[k];
    }
    return;
  }
  for (int64_t k = 0; k < depth; ++k) {
    const float* from = read_tile(b.data, b.dtype, b.first + k * b.leading, b.columns, line);
    for (int64_t column = 0; column < whole; column += kPanel) {
      float* to = panels + column * depth + k * kPanel;
      for (int64_t i = 0; i < kPanel; i += kLanes)
        store(Floats(), load(Floats(), from + column + i), to + i);
    }
    float* to = panels + whole * depth + k * last_width;
    for (int64_t i = 0; i < b.columns - whole; ++i) to[i] = from[whole + i];
  }
}

struct Tile {
  const float* rows[kStripRows];
  const float* panel;
  int64_t depth;
  float* sums;
  int64_t leading;
  bool adds_to_sums;
};

// `Step` is the distance between a row's elements.
template <int Vectors, int Step>
HWY_NOINLINE void multiply_tile(const Tile& tile) {
  const Floats d;
  hn::Vec<Floats> sums[kStripRows][Vectors];
  const float* rows[kStripRows];
#pragma GCC unroll 6
  for (int r = 0; r < kStripRows; ++r) {
    rows[r] = Step == 1 ? tile.rows[r] : tile.rows[0] + r;
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      sums[r][v] = hn::Zero(d);
      if (v * kLanes % 16 == 0) __builtin_prefetch(tile.sums + r * tile.leading + v * kLanes, 1);
    }
  }
  const float* panel = tile.panel;
#pragma GCC unroll 4
  for (int64_t k = 0, end = tile.depth * Step; k != end; k += Step, panel += Vectors * kLanes) {
    hn::Vec<Floats> right[Vectors];
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) right[v] = hn::LoadU(d, panel + v * kLanes);
#pragma GCC unroll 6
    for (int r = 0; r < kStripRows; ++r) {
      const auto left = hn::Set(d, rows[r][k]);
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) sums[r][v] = hn::MulAdd(left, right[v], sums[r][v]);
    }
  }
  const bool adds = tile.adds_to_sums;
  float* out = tile.sums;
  const int64_t leading = tile.leading;
#pragma GCC unroll 6
  for (int r = 0; r < kStripRows; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      float* place = out + r * leading + v * kLanes;
      hn::StoreU(adds ? hn::Add(sums[r][v], hn::LoadU(d, place)) : sums[r][v], d, place);
    }
  }
}

template <int Step, int Vectors = kPanelVectors>
HWY_INLINE void multiply_tile_of_width(const Tile& tile, int64_t width) {
  if constexpr (Vectors > 1) {
    if (width < Vectors * kLanes) return multiply_tile_of_width<Step, Vectors - 1>(tile, width);
  }
  multiply_tile<Vectors, Step>(tile);
}

/// `ahead` is the next strip, if it is to be fetched meanwhile.
template <int Step>
HWY_INLINE void multiply_strip(const BlockProduct& product, Tile& tile, int64_t first_row,
                               const float* ahead) {
  const int64_t rows = std::min(kStripRows, product.a.rows - first_row);
  const int64_t fetched =
      ahead != nullptr ? ceil_div(tile.depth, 16 * ceil_div(product.columns, kPanel)) * 16 : 0;
  // The last vector of a narrow row may spill into the next rows, which are written after it.
  const bool may_spill = product.columns <= kPanel && product.leading == product.columns &&
                         !product.adds_to_sums &&
                         (product.a.rows - first_row - kStripRows) * product.columns >= kLanes;
  HWY_ALIGN float edge[kStripRows * kPanel];
  for (int64_t column = 0, k = 0; column < product.columns; column += kPanel) {
    for (const int64_t end = std::min(k + fetched, tile.depth); ahead != nullptr && k < end;
         k += 16) {
      for (int r = 0; r < kStripRows; ++r)
        __builtin_prefetch(ahead + r * product.a.leading + k, 0, 2);
    }
    const int64_t columns = std::min(kPanel, product.columns - column);
    const bool is_whole = rows == kStripRows && (columns % kLanes == 0 || may_spill);
    float* sums = product.sums + first_row * product.leading + column;
    tile.panel = product.panels + column * tile.depth;
    tile.sums = is_whole ? sums : edge;
    tile.leading = is_whole ? product.leading : kPanel;
    tile.adds_to_sums = is_whole && product.adds_to_sums;
    multiply_tile_of_width<Step>(tile, panel_width(columns));
    for (int64_t r = 0; !is_whole && r < rows; ++r, sums += product.leading) {
      for (int64_t i = 0; i < columns; ++i) {
        sums[i] = product.adds_to_sums ? sums[i] + edge[r * kPanel + i] : edge[r * kPanel + i];
      }
    }
  }
}

// The rows of a transposed factor are interleaved, a strip at a time.
void multiply_transposed(const BlockProduct& product) {
  const MatrixBlock& a = product.a;
  const int64_t depth = a.columns, strip_floats = (depth + 3) * kStripRows;
  const int64_t whole = a.rows / kStripRows;
  HWY_ALIGN float line[kLongestBlock];
  for (int64_t k = 0; k < depth; ++k) {
    const float* from = read_tile(a.data, a.dtype, a.first + k * a.leading, a.rows, line);
    float* to = product.buffer + k * kStripRows;
    for (int64_t strip = 0; strip < whole; ++strip, from += kStripRows, to += strip_floats) {
      memcpy(to, from, kStripRows * sizeof(float));
    }
    const int64_t left = a.rows - whole * kStripRows;
    for (int64_t r = 0; left > 0 && r < kStripRows; ++r) to[r] = r < left ? from[r] : 0;
  }
  for (int64_t row = 0; row < a.rows; row += kStripRows) {
    Tile tile{.rows = {product.buffer + row / kStripRows * strip_floats}, .depth = depth};
    multiply_strip<kStripRows>(product, tile, row, nullptr);
  }
}

void multiply_block(const BlockProduct& product) {
  const MatrixBlock& a = product.a;
  if (a.transposed) return multiply_transposed(product);
  for (int64_t row = 0; row < a.rows; row += kStripRows) {
    Tile tile{.depth = a.columns};
    for (int64_t r = 0; r < kStripRows; ++r) {
      tile.rows[r] = row + r < a.rows ? read_tile(a.data, a.dtype, a.first + (row + r) * a.leading,
                                                  a.columns, product.buffer + r * a.columns)
                                      : tile.rows[0];
    }
    const bool fetches = a.dtype == DType::Float32 && a.columns >= 64;
    multiply_strip<1>(product, tile, row,
                      fetches ? tile.rows[0] + kStripRows * a.leading : nullptr);
  }
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(pack_panels);
HWY_EXPORT(multiply_block);

void pack_right_factor(const MatrixBlock& b, float* panels) {
  HWY_DYNAMIC_DISPATCH(pack_panels)(b, panels);
}

void BlockProduct::multiply() const { HWY_DYNAMIC_DISPATCH(multiply_block)(*this); }

}  // namespace gnn::detail
#endif
