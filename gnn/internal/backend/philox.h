#pragma once

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// Names one draw of random numbers: the same key gives the same numbers on every device.
struct RandomKey {
  uint64_t seed = 0;
  uint64_t call = 0;
  /// In a captured step: the seed, and the call that `call` counts from, in device memory.
  const int64_t* replay_state = nullptr;

  GNN_HOST_DEVICE RandomKey resolved() const {
    if (replay_state == nullptr) return *this;
    return {static_cast<uint64_t>(replay_state[0]), static_cast<uint64_t>(replay_state[1]) + call};
  }
};

struct RandomWords {
  uint32_t word[4];
};

inline constexpr int kPhiloxRounds = 10;
inline constexpr uint32_t kPhiloxFactor0 = 0xD2511F53, kPhiloxFactor1 = 0xCD9E8D57;
inline constexpr uint32_t kPhiloxKeyStep0 = 0x9E3779B9, kPhiloxKeyStep1 = 0xBB67AE85;

/// Philox4x32-10 (Salmon et al. 2011): block number `block` of a resolved key's numbers.
GNN_HOST_DEVICE RandomWords philox(const RandomKey& key, uint64_t block) {
  auto c0 = static_cast<uint32_t>(block);
  auto c1 = static_cast<uint32_t>(block >> 32);
  auto c2 = static_cast<uint32_t>(key.call);
  auto c3 = static_cast<uint32_t>(key.call >> 32);
  auto k0 = static_cast<uint32_t>(key.seed);
  auto k1 = static_cast<uint32_t>(key.seed >> 32);
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
  for (int round = 0; round < kPhiloxRounds; ++round) {
    const uint64_t p0 = uint64_t{kPhiloxFactor0} * c0;
    const uint64_t p1 = uint64_t{kPhiloxFactor1} * c2;
    c0 = static_cast<uint32_t>(p1 >> 32) ^ c1 ^ k0;
    c1 = static_cast<uint32_t>(p1);
    c2 = static_cast<uint32_t>(p0 >> 32) ^ c3 ^ k1;
    c3 = static_cast<uint32_t>(p0);
    k0 += kPhiloxKeyStep0;
    k1 += kPhiloxKeyStep1;
  }
  return {{c0, c1, c2, c3}};
}

}  // namespace gnn::detail
