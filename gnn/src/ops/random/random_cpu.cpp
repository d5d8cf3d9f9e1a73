#include <bit>

#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/ops/random_kernel.h"
#include "gnn/src/ops/random/drop_rows_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gnn/src/ops/random/random_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

static_assert(std::endian::native == std::endian::little);

using Wide = hn::ScalableTag<uint64_t>;
/// Independent vectors of blocks, which hide the latency of the multiplications.
constexpr int kChains = 3;
constexpr int64_t kBlocksAtOnce = kChains * hn::MaxLanes(Wide());

// philox(), with a block in each 64-bit lane. Only the low half of a lane counts, and a product
// reads no more, so the high halves are never cleared. `numbers` is that of the first block, or
// points at that of each.
template <class Numbers>
void draw_blocks(const RandomKey& key, Numbers numbers, int64_t blocks, uint64_t* words) {
  constexpr bool kAreListed = std::is_pointer_v<Numbers>;
#if HWY_TARGET == HWY_SCALAR
  for (int64_t block = 0; block < blocks; ++block) {
    RandomWords drawn;
    if constexpr (kAreListed) {
      drawn = philox(key, numbers[block]);
    } else {
      drawn = philox(key, numbers + block);
    }
    memcpy(words + 2 * block, &drawn, sizeof drawn);
  }
#else
  const Wide d;
  const hn::Repartition<uint32_t, Wide> halves;
  constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(Wide()));
  for (int64_t done = 0; done < blocks; done += kBlocksAtOnce) {
    hn::Vec<Wide> c[kChains][4];
#pragma GCC unroll 3
    for (int i = 0; i < kChains; ++i) {
      if constexpr (kAreListed) {
        c[i][0] = hn::LoadU(d, numbers + done + i * kLanes);
      } else {
        c[i][0] = hn::Add(hn::Iota(d, 0), hn::Set(d, numbers + done + i * kLanes));
      }
      c[i][1] = hn::ShiftRight<32>(c[i][0]);
      c[i][2] = hn::Set(d, key.call);
      c[i][3] = hn::Set(d, key.call >> 32);
    }
#pragma GCC unroll 10
    for (uint64_t round = 0; round < kPhiloxRounds; ++round) {
      const auto k0 = hn::Set(d, key.seed + round * kPhiloxKeyStep0);
      const auto k1 = hn::Set(d, (key.seed >> 32) + round * kPhiloxKeyStep1);
#pragma GCC unroll 3
      for (auto& chain : c) {
        const auto p0 = hn::MulEven(hn::BitCast(halves, chain[0]), hn::Set(halves, kPhiloxFactor0));
        const auto p1 = hn::MulEven(hn::BitCast(halves, chain[2]), hn::Set(halves, kPhiloxFactor1));
        chain[0] = hn::Xor(hn::ShiftRight<32>(p1), hn::Xor(chain[1], k0));
        chain[1] = p1;
        chain[2] = hn::Xor(hn::ShiftRight<32>(p0), hn::Xor(chain[3], k1));
        chain[3] = p0;
      }
    }
#pragma GCC unroll 3
    for (int i = 0; i < kChains; ++i) {
      const auto low = hn::Set(d, 0xffffffffU);
      hn::StoreInterleaved2(hn::Or(hn::And(c[i][0], low), hn::ShiftLeft<32>(c[i][1])),
                            hn::Or(hn::And(c[i][2], low), hn::ShiftLeft<32>(c[i][3])), d,
                            words + 2 * (done + i * kLanes));
    }
  }
#endif
}

void drop_tile(const DropMask mask, const float* x, int64_t first, int64_t count, float* out) {
  HWY_ALIGN uint64_t words[2 * (kTile / DropMask::kPerBlock + 1 + kBlocksAtOnce)];
  const int64_t skipped = first % DropMask::kPerBlock;
  draw_blocks(mask.key, first / DropMask::kPerBlock, ceil_div(skipped + count, DropMask::kPerBlock),
              words);
  using Draw [[gnu::may_alias]] = uint16_t;
  const Draw* draws = reinterpret_cast<const Draw*>(words) + skipped;
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) out[i] = mask.apply(x[i], draws[i]);
}

/// The rows [begin, end), each of at most a tile. Several share the lanes of a vector.
void drop_short_rows(const DropRowsKernel kernel, int64_t begin, int64_t end) {
  constexpr int64_t kBlocks = 2 * kTile / DropMask::kPerBlock;
  const int64_t width = kernel.width, each = kernel.blocks_in_row();
  const int64_t together = std::min(kTile / width, kBlocks / each);
  HWY_ALIGN uint64_t numbers[kBlocks + kBlocksAtOnce] = {}, words[2 * (kBlocks + kBlocksAtOnce)];
  HWY_ALIGN float buffer[kTile];
  for (int64_t first = begin; first < end; first += together) {
    const int64_t rows = std::min(together, end - first);
    const int64_t* ids = kernel.ids + first;
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t block = ids[row] * width / DropMask::kPerBlock;
      for (int64_t i = 0; i < each; ++i) numbers[row * each + i] = block + i;
    }
    draw_blocks(kernel.mask.key, &numbers[0], rows * each, words);
    const float* x = read_tile(kernel.x, kernel.dtype, first * width, rows * width, buffer);
    write_tile(kernel.out, kernel.dtype, first * width, rows * width, buffer,
               [&](float* out) HWY_ATTR {
                 using Draw [[gnu::may_alias]] = uint16_t;
                 const DropMask mask = kernel.mask;
                 for (int64_t row = 0; row < rows; ++row) {
                   const Draw* draws = reinterpret_cast<const Draw*>(words + 2 * row * each) +
                                       ids[row] * width % DropMask::kPerBlock;
#pragma omp simd
                   for (int64_t i = 0; i < width; ++i)
                     out[row * width + i] = mask.apply(x[row * width + i], draws[i]);
                 }
               });
  }
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(drop_tile);
HWY_EXPORT(drop_short_rows);

void RandomKernel::run_cpu() const { parallel_each(blocks(), *this); }
void RandomIntegersKernel::run_cpu() const { parallel_each(ceil_div(count, 2), *this); }

void DropMask::apply_to_tile(const float* x, int64_t first, int64_t count, float* out) const {
  HWY_DYNAMIC_DISPATCH(drop_tile)(*this, x, first, count, out);
}

void DropoutKernel::run_cpu() const {
  parallel_for(count, kTaskElements, [&](int64_t begin, int64_t end) {
    HWY_ALIGN float buffer[kTile];
    for (int64_t first = begin; first < end; first += kTile) {
      const int64_t length = std::min(kTile, end - first);
      const float* values = read_tile(x, dtype, first, length, buffer);
      write_tile(out, dtype, first, length, buffer,
                 [&](float* kept) { mask.apply_to_tile(values, first, length, kept); });
    }
  });
}

void DropRowsKernel::run_cpu() const {
  if (dtype == DType::Float64) return parallel_each(rows * blocks_in_row(), *this);
  parallel_for(rows, items_per_task(width), [&](int64_t begin, int64_t end) {
    if (width <= kTile) return HWY_DYNAMIC_DISPATCH(drop_short_rows)(*this, begin, end);
    HWY_ALIGN float buffer[kTile];
    for (int64_t row = begin; row < end; ++row) {
      for (int64_t column = 0; column < width; column += kTile) {
        const int64_t first = row * width + column, length = std::min(kTile, width - column);
        const float* values = read_tile(x, dtype, first, length, buffer);
        write_tile(out, dtype, first, length, buffer, [&](float* kept) {
          mask.apply_to_tile(values, ids[row] * width + column, length, kept);
        });
      }
    }
  });
}

}  // namespace gnn::detail
#endif
