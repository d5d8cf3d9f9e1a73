#pragma once

#include "gnn/internal/backend/philox.h"

namespace gnn::detail {

/// The random numbers of one item, such as a node, under a key. They are the same on every device.
class Draws {
 public:
  GNN_HOST_DEVICE Draws(const RandomKey& key, uint64_t item) : key_(key), block_(item << 32) {}

  GNN_HOST_DEVICE uint32_t word() {
    if (left_ == 0) {
      words_ = philox(key_, block_++);
      left_ = 4;
    }
    // A shift in place of an index keeps the words in a GPU's registers.
    const uint32_t first = words_.word[0];
    words_ = {{words_.word[1], words_.word[2], words_.word[3], 0}};
    --left_;
    return first;
  }

  /// In [0, bound), for a bound below 2^32. The bias is below bound / 2^64.
  GNN_HOST_DEVICE int64_t below(int64_t bound) {
    const uint64_t high = word() * static_cast<uint64_t>(bound);
    const uint64_t low = word() * static_cast<uint64_t>(bound);
    return static_cast<int64_t>((high + (low >> 32)) >> 32);
  }

  GNN_HOST_DEVICE uint64_t seed() {
    const uint64_t high = word();
    return high << 32 | word();
  }

 private:
  RandomKey key_;
  uint64_t block_;
  RandomWords words_ = {};
  int left_ = 0;
};

/// The key of a user's own seed, far from the calls that the process's generator makes under it.
inline RandomKey key_of_seed(uint64_t seed) { return {seed, ~uint64_t{0}}; }

}  // namespace gnn::detail
