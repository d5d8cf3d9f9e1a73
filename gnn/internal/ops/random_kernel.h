#pragma once

#include "gnn/internal/backend/math.h"
#include "gnn/internal/backend/philox.h"

namespace gnn::detail {

/// Fills `out`, four numbers from each Philox block.
struct RandomKernel {
  RandomKey key;
  bool normal;
  float* out;
  int64_t count;
  /// The number of out[0] among all that the key gives.
  int64_t first = 0;

  int64_t blocks() const { return ceil_div(first % 4 + count, 4); }

  GNN_HOST_DEVICE void operator()(int64_t block) const {
    const RandomWords words = philox(key.resolved(), first / 4 + block);
    float values[4];
    for (int i = 0; i < 4; ++i) values[i] = static_cast<float>(words.word[i] >> 8) * 0x1p-24F;
    for (int i = 0; normal && i < 4; i += 2) {  // Box-Muller
      const float radius = sqrtf(-2 * logf(1 - values[i]));
      const float angle = 6.2831853F * values[i + 1];
      values[i] = radius * cosf(angle);
      values[i + 1] = radius * sinf(angle);
    }
    for (int i = 0; i < 4; ++i) {
      const int64_t place = block * 4 + i - first % 4;
      if (place >= 0 && place < count) out[place] = values[i];
    }
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// Fills `out` with integers from `low` on, two from each Philox block.
struct RandomIntegersKernel {
  RandomKey key;
  int64_t low;
  uint64_t range;
  int64_t* out;
  int64_t count;

  GNN_HOST_DEVICE void operator()(int64_t block) const {
    const RandomWords words = philox(key.resolved(), block);
    for (int i = 0; i < 2 && 2 * block + i < count; ++i) {
      // No value is likelier than another by more than range / 2^64 of its chance.
      const uint64_t bits = uint64_t{words.word[2 * i]} << 32U | words.word[2 * i + 1];
      out[2 * block + i] =
          static_cast<int64_t>(low + static_cast<uint64_t>(__uint128_t{bits} * range >> 64U));
    }
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// Element i is decided by 16 bits: half i % 8, low half first, of Philox block i / 8.
struct DropMask {
  static constexpr int kPerBlock = 8;

  RandomKey key;
  uint32_t drop_below = 0;
  float scale = 1;  ///< of the elements that stay
  double exact_scale = 1;

  GNN_HOST_DEVICE static uint32_t draw(const RandomWords& words, int i) {
    // Chosen, not indexed, so that the words stay in registers.
    const uint32_t even = (i & 4) != 0 ? words.word[2] : words.word[0];
    const uint32_t odd = (i & 4) != 0 ? words.word[3] : words.word[1];
    return (((i & 2) != 0 ? odd : even) >> (i % 2 * 16)) & 0xffffU;
  }

  /// A product, not a choice, so that an overflow in a dropped element is still seen.
  GNN_HOST_DEVICE float apply(float value, uint32_t drawn) const {
    return value * (drawn < drop_below ? 0.0F : scale);
  }

  /// On the CPU: up to a tile of neighbouring elements, of which x[0] is element `first`.
  void apply_to_tile(const float* x, int64_t first, int64_t count, float* out) const;
};

struct DropoutKernel {
  DropMask mask;
  const void* x;
  void* out;
  DType dtype;
  int64_t count;

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
