#pragma once

#include <cstdint>
#include <random>

namespace gnn::detail {

/// The standard fixes the bits of `mt19937_64` and `seed_seq`, but leaves distributions and
/// `shuffle` to each library. These draws are the same with all of them.
class PortableRandom {
 public:
  /// Each stream, and each block of a stream, is a sequence of its own.
  explicit PortableRandom(uint64_t seed, uint32_t stream = 0, uint32_t block = 0) {
    std::seed_seq words{static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32), stream,
                        block};
    engine_.seed(words);
  }

  /// In [0, 1).
  double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  /// In [0, bound). The bias is below bound / 2^64.
  int64_t below(int64_t bound) {
    return static_cast<int64_t>(engine_() % static_cast<uint64_t>(bound));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace gnn::detail
