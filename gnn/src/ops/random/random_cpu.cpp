#include <bit>

#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/ops/random_kernel.h"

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
// reads no more, so the high halves are never cleared.
void draw_blocks(const RandomKey& key, uint64_t first_block, int64_t blocks, uint64_t* words) {
#if HWY_TARGET == HWY_SCALAR
  for (int64_t block = 0; block < blocks; ++block) {
    const RandomWords drawn = philox(key, first_block + block);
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
      c[i][0] = hn::Add(hn::Iota(d, 0), hn::Set(d, first_block + done + i * kLanes));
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

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(drop_tile);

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

}  // namespace gnn::detail
#endif
