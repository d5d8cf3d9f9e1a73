// A task walks through targets in the order of their bins, so that the runs around them only move
// forwards, and compares each with a vector of sources at a time.

#include <atomic>
#include <limits>
#include <vector>

#include "gnn/internal/backend/parallel.h"
#include "sparse/src/neighbors/cell_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/src/neighbors/cell_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, CellPairsKernel::kOvershoot>;

/// Counts the slots of the runs that may be within the radius, and lists them unless `near` is
/// null. The count is complemented if one of them is in doubt.
template <bool Lists>
HWY_INLINE int64_t scan_runs_as(const CellPairsKernel& kernel, int64_t slot, const int64_t* runs,
                                int64_t* near) {
  const Doubles d;
  const hn::RebindToSigned<Doubles> slots;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const double *x = kernel.sorted.coordinates, *y = x + kernel.total, *z = y + kernel.total;
  const auto own_x = hn::Set(d, x[slot]), own_y = hn::Set(d, y[slot]), own_z = hn::Set(d, z[slot]);
  const auto outer = hn::Set(d, kernel.squared_radius * (1 + 2 * CellPairsKernel::kDoubt));
  const auto inner = hn::Set(d, kernel.squared_radius * (1 - 2 * CellPairsKernel::kDoubt));
  const auto first_lanes = hn::Iota(slots, 0), step = hn::Set(slots, lanes);
  auto farthest = hn::Zero(d);
  int64_t count = 0;
  for (int run = 0; run < CellPairsKernel::kRuns; ++run) {
    const int64_t begin = runs[2 * run], end = runs[2 * run + 1];
    const auto limit = hn::Set(slots, end);
    auto numbers = hn::Add(first_lanes, hn::Set(slots, begin));
    for (int64_t i = begin; i < end; i += lanes, numbers = hn::Add(numbers, step)) {
      const auto dx = hn::Sub(hn::LoadU(d, x + i), own_x), dy = hn::Sub(hn::LoadU(d, y + i), own_y),
                 dz = hn::Sub(hn::LoadU(d, z + i), own_z);
      const auto squared = hn::MulAdd(dz, dz, hn::MulAdd(dy, dy, hn::Mul(dx, dx)));
      const auto is_near =
          hn::And(hn::Le(squared, outer), hn::RebindMask(d, hn::Lt(numbers, limit)));
      farthest = hn::Max(farthest, hn::IfThenElseZero(is_near, squared));
      if constexpr (Lists) {
        count += hn::CompressStore(numbers, hn::RebindMask(slots, is_near), slots, near + count);
      } else {
        count += hn::CountTrue(d, is_near);
      }
    }
  }
  return hn::AllTrue(d, hn::Lt(farthest, inner)) ? count : ~count;
}

int64_t scan_runs(const CellPairsKernel& kernel, int64_t slot, const int64_t* runs, int64_t* near) {
  return near != nullptr ? scan_runs_as<true>(kernel, slot, runs, near)
                         : scan_runs_as<false>(kernel, slot, runs, near);
}

/// How many of the values are below each. Both arrays reach to a whole vector.
void rank_values(const double* values, int64_t count, int64_t* ranks) {
  const Doubles d;
  const hn::RebindToSigned<Doubles> integers;
  for (int64_t i = 0; i < count; i += static_cast<int64_t>(hn::Lanes(d))) {
    const auto own = hn::LoadU(d, values + i);
    auto below = hn::Zero(integers);
#pragma GCC unroll 4
    for (int64_t j = 0; j < count; ++j) {
      const auto is_below = hn::RebindMask(integers, hn::Lt(hn::Set(d, values[j]), own));
      below = hn::Sub(below, hn::VecFromMask(integers, is_below));
    }
    hn::StoreU(below, integers, ranks + i);
  }
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(scan_runs);
HWY_EXPORT(rank_values);

namespace {

class BinWalker {
 public:
  explicit BinWalker(const CellPairsKernel& kernel) : kernel_(kernel) {}

  /// Returns the pairs that it counted.
  int64_t visit(int64_t slot) {
    using Pass = CellPairsKernel::Pass;
    const Image target = kernel_.sorted.images[slot];
    if (!target.is_target()) return 0;
    move_to(kernel_.sorted.keys[slot]);
    if (kernel_.pass == Pass::Fill) {
      fill(slot, target);
      return 0;
    }
    if (kernel_.pass == Pass::Candidates) {
      kernel_.counts[target.code] = candidates_;
      return 0;
    }
    const int64_t count = HWY_DYNAMIC_DISPATCH(scan_runs)(kernel_, slot, runs_, nullptr);
    return kernel_.counts[target.code] =
               count < 0 ? list_pairs(slot) : count - (skips_self() ? 1 : 0);
  }

 private:
  /// Ranks cost the square of a row's length.
  static constexpr int64_t kLongestRanked = 256;

  bool skips_self() const { return !kernel_.loop && kernel_.to_sources == 0; }

  void move_to(int64_t key) {
    if (key == key_) return;
    const int64_t* keys = kernel_.sorted.keys;
    candidates_ = 0;
    for (int end = 0; end < 2 * CellPairsKernel::kRuns; ++end) {
      const int64_t bound = kernel_.key_of_run(key, end / 2) + (end % 2 == 0 ? -2 : 1);
      int64_t at = key_ < 0 ? first_above(keys, 0, kernel_.total, bound) : runs_[end];
      while (at < kernel_.total && keys[at] <= bound) ++at;
      runs_[end] = at;
      candidates_ += end % 2 == 0 ? -at : at;
    }
    key_ = key;
  }

  /// Leaves the slots of a target's sources in near_.
  int64_t list_pairs(int64_t slot) {
    const auto room = static_cast<size_t>(candidates_ + CellPairsKernel::kOvershoot);
    if (near_.size() < room) near_.resize(2 * room);
    int64_t* near = near_.data();
    const int64_t count = HWY_DYNAMIC_DISPATCH(scan_runs)(kernel_, slot, runs_, near);
    if (count >= 0) return skips_self() ? std::remove(near, near + count, slot) - near : count;
    const auto is_too_far = [&](int64_t other) { return !kernel_.is_pair(slot, other); };
    return std::remove_if(near, near + ~count, is_too_far) - near;
  }

  void fill(int64_t slot, const Image& target) {
    const int64_t count = list_pairs(slot), first = kernel_.offsets[target.code];
    if (kernel_.nearest_first) return write_nearest_first(slot, count, kernel_.sources + first);
    const int64_t* near = near_.data();
    for (int64_t i = 0; i < count; ++i)
      kernel_.put(first + i, target, kernel_.sorted.images[near[i]]);
  }

  void write_nearest_first(int64_t slot, int64_t count, int64_t* out) {
    const auto row_of = [&](int64_t i) { return kernel_.sorted.images[near_[i]].row(); };
    if (count > kLongestRanked) {
      long_row_.clear();
      for (int64_t i = 0; i < count; ++i) {
        long_row_.emplace_back(kernel_.squared_distance_of(slot, near_[i]), row_of(i));
      }
      std::sort(long_row_.begin(), long_row_.end());
      for (int64_t i = 0; i < count; ++i) out[i] = long_row_[i].second;
      return;
    }
    for (int64_t i = 0; i < count; ++i) distances_[i] = kernel_.squared_distance_of(slot, near_[i]);
    HWY_DYNAMIC_DISPATCH(rank_values)(distances_, count, ranks_);
    // Equal distances have one rank, and take the places from it on in the order of their rows.
    int16_t tied[kLongestRanked] = {};
    for (int64_t i = 0; i < count; ++i) {
      const int64_t rank = ranks_[i], row = row_of(i);
      int64_t place = rank + tied[rank]++;
      for (; place > rank && out[place - 1] > row; --place) out[place] = out[place - 1];
      out[place] = row;
    }
  }

  const CellPairsKernel kernel_;
  int64_t key_ = -1, candidates_ = 0;
  int64_t runs_[2 * CellPairsKernel::kRuns] = {};
  std::vector<int64_t> near_;
  std::vector<std::pair<double, int64_t>> long_row_;
  double distances_[kLongestRanked] = {};
  int64_t ranks_[kLongestRanked] = {};
};

}  // namespace

void ImagesKernel::run_cpu() const { parallel_each(points.count, *this); }
void BinKeysKernel::run_cpu() const { parallel_each(total, *this); }
void SortImagesKernel::run_cpu() const { parallel_each(total, *this); }

void CellPairsKernel::run_cpu() const {
  constexpr int64_t kSlotsPerTask = 256;
  // Past the limit the search is refused, so the rest need not be counted.
  std::atomic<int64_t> counted = 0;
  parallel_for(total, kSlotsPerTask, [&](int64_t begin, int64_t end) {
    if (counted > std::numeric_limits<int32_t>::max()) return;
    BinWalker walker(*this);
    int64_t pairs = 0;
    for (int64_t slot = begin; slot < end; ++slot) pairs += walker.visit(slot);
    counted += pairs;
  });
}

}  // namespace gnn::detail
#endif
