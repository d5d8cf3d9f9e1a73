#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace gnn::detail {

/// SplitMix64's finalizer.
inline uint64_t mix_bits(uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

/// Finds ids in a list of at most 2^31 - 1, which must outlive it.
class IdMap {
 public:
  static constexpr int32_t kAbsent = -1;

  explicit IdMap(std::span<const int64_t> ids)
      : ids_(ids), slots_(std::bit_ceil(2 * ids.size() + 1), kAbsent) {
    for (size_t i = 0; i < ids.size(); ++i) slots_[slot_of(ids[i])] = static_cast<int32_t>(i);
  }

  /// The last position of `id` in the list, or kAbsent.
  int32_t find(int64_t id) const { return slots_[slot_of(id)]; }

 private:
  size_t slot_of(int64_t id) const {
    const size_t mask = slots_.size() - 1;
    size_t slot = mix_bits(id) & mask;
    while (slots_[slot] != kAbsent && ids_[slots_[slot]] != id) slot = (slot + 1) & mask;
    return slot;
  }

  std::span<const int64_t> ids_;
  std::vector<int32_t> slots_;
};

}  // namespace gnn::detail
