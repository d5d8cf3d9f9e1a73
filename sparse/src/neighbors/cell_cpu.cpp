// A task walks through targets in the order of their bins, so that the runs around them only move
// forwards. The sources of those runs are copied into one block of fp32, relative to a point of the
// bin, and each target is compared with a vector of them at a time. Doubtful pairs go to float64.

#include <array>
#include <atomic>
#include <limits>
#include <vector>

#include "gnn/internal/backend/parallel.h"
#include "sparse/src/neighbors/cell_kernel.h"
#include "sparse/src/neighbors/nearby_block.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/src/neighbors/cell_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, NearbyBlock::kPadding>;
using Singles = hn::CappedTag<float, 8>;

/// For each mask of eight lanes, those that are set. Highway 1.0's CompressStore would copy its
/// own such table on every call.
alignas(32) constexpr auto kSetLanes = [] {
  std::array<std::array<int32_t, 8>, 256> lanes = {};
  for (int mask = 0; mask < 256; ++mask) {
    for (int lane = 0, count = 0; lane < 8; ++lane) {
      if (((mask >> lane) & 1) != 0) lanes[mask][count++] = lane;
    }
  }
  return lanes;
}();

/// A vector may pass the end of a run, and the next run or the padding then overwrites that part.
void gather_runs(const CellPairsKernel& kernel, const int64_t* runs, const NearbyBlock& block) {
  const Doubles d;
  const hn::Rebind<float, Doubles> singles;
  const hn::Rebind<int32_t, Doubles> integers;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const auto scale = hn::Set(d, block.scale);
  const auto first_lanes = hn::Iota(integers, 0);
  const NearbyBlock to = block;
  const double* from = kernel.sorted.coordinates;
  const int64_t total = kernel.total;
  int64_t count = 0;
  for (int run = 0; run < CellPairsKernel::kRuns; ++run) {
    const int64_t begin = runs[2 * run], length = runs[2 * run + 1] - begin;
    for (int64_t i = 0; i < length; i += lanes) {
      for (int axis = 0; axis < 3; ++axis) {
        const auto gap =
            hn::Sub(hn::LoadU(d, from + axis * total + begin + i), hn::Set(d, to.origin[axis]));
        hn::StoreU(hn::DemoteTo(singles, hn::Mul(gap, scale)), singles, to.axes[axis] + count + i);
      }
      hn::StoreU(hn::Add(first_lanes, hn::Set(integers, static_cast<int32_t>(begin + i))), integers,
                 to.slots + count + i);
    }
    count += length;
  }
  std::fill_n(to.axes[0] + count, NearbyBlock::kPadding, INFINITY);
}

template <bool Lists>
HWY_INLINE int64_t scan_block_as(const NearbyBlock& block, const float* own, int32_t skipped,
                                 int32_t* near) {
  const Singles d;
  const hn::RebindToSigned<Singles> integers;
  const float *x = block.axes[0], *y = block.axes[1], *z = block.axes[2];
  const int32_t* slots = block.slots;
  const auto own_x = hn::Set(d, own[0]), own_y = hn::Set(d, own[1]), own_z = hn::Set(d, own[2]);
  const auto outer = hn::Set(d, 1 + NearbyBlock::kDoubt);
  const auto self = hn::Set(integers, skipped);
  auto farthest = hn::Zero(d);
  int64_t count = 0;
  for (int64_t i = 0, end = block.count; i < end; i += static_cast<int64_t>(hn::Lanes(d))) {
    const auto dx = hn::Sub(hn::LoadU(d, x + i), own_x), dy = hn::Sub(hn::LoadU(d, y + i), own_y),
               dz = hn::Sub(hn::LoadU(d, z + i), own_z);
    const auto squared = hn::MulAdd(dz, dz, hn::MulAdd(dy, dy, hn::Mul(dx, dx)));
    const auto is_near = hn::Lt(squared, outer);
    farthest = hn::Max(farthest, hn::IfThenElseZero(is_near, squared));
    if constexpr (Lists) {
      const auto numbers = hn::LoadU(integers, slots + i);
      const auto is_kept = hn::AndNot(hn::Eq(numbers, self), hn::RebindMask(integers, is_near));
      uint8_t mask[8] = {};
      hn::StoreMaskBits(integers, is_kept, mask);
      const auto order = hn::SetTableIndices(integers, kSetLanes[mask[0]].data());
      hn::StoreU(hn::TableLookupLanes(numbers, order), integers, near + count);
      count += hn::CountTrue(integers, is_kept);
    } else {
      count += hn::CountTrue(d, is_near);
    }
  }
  if (!Lists && skipped >= 0) --count;
  return hn::AllTrue(d, hn::Lt(farthest, hn::Set(d, 1 - NearbyBlock::kDoubt))) ? count : ~count;
}

/// Counts the slots that may be within the radius, but for the target's own if that is `skipped`,
/// and lists them unless `near` is null. The count is complemented if one of them is in doubt.
int64_t scan_block(const NearbyBlock& block, const float* own, int32_t skipped, int32_t* near) {
  return near != nullptr ? scan_block_as<true>(block, own, skipped, near)
                         : scan_block_as<false>(block, own, skipped, near);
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

HWY_EXPORT(gather_runs);
HWY_EXPORT(scan_block);
HWY_EXPORT(rank_values);

namespace {

class BinWalker {
 public:
  explicit BinWalker(const CellPairsKernel& kernel) : kernel_(kernel) {
    block_.scale = 1 / std::sqrt(kernel.squared_radius);
  }

  /// Returns the pairs that it counted.
  int64_t visit(int64_t slot) {
    using Pass = CellPairsKernel::Pass;
    const Image target = kernel_.sorted.images[slot];
    if (!target.is_target()) return 0;
    move_to(kernel_.sorted.keys[slot]);
    if (kernel_.pass == Pass::Candidates) {
      kernel_.counts[target.code] = block_.count;
      return 0;
    }
    if (kernel_.pass == Pass::Fill) {
      fill(slot, target);
      return 0;
    }
    const int64_t count = scan(slot, false);
    return kernel_.counts[target.code] = count < 0 ? list_pairs(slot) : count;
  }

 private:
  /// Ranks cost the square of a row's length.
  static constexpr int64_t kLongestRanked = 256;

  void move_to(int64_t key) {
    if (key == key_) return;
    const int64_t* keys = kernel_.sorted.keys;
    block_.count = 0;
    is_gathered_ = false;
    for (int end = 0; end < 2 * CellPairsKernel::kRuns; ++end) {
      const int64_t bound = kernel_.key_of_run(key, end / 2) + (end % 2 == 0 ? -2 : 1);
      int64_t at = key_ < 0 ? first_above(keys, 0, kernel_.total, bound) : runs_[end];
      while (at < kernel_.total && keys[at] <= bound) ++at;
      runs_[end] = at;
      block_.count += end % 2 == 0 ? -at : at;
    }
    key_ = key;
  }

  void gather_around(int64_t slot) {
    const auto room = static_cast<size_t>(block_.count + NearbyBlock::kPadding);
    if (near_.size() < room) {
      near_.resize(2 * room);
      slots_.resize(2 * room);
      axes_.resize(6 * room);
    }
    block_.slots = slots_.data();
    for (int d = 0; d < 3; ++d) {
      block_.axes[d] = axes_.data() + d * near_.size();
      block_.origin[d] = kernel_.sorted.coordinates[d * kernel_.total + slot];
    }
    HWY_DYNAMIC_DISPATCH(gather_runs)(kernel_, runs_, block_);
    is_gathered_ = true;
  }

  int64_t scan(int64_t slot, bool lists) {
    float own[3];
    bool is_close = is_gathered_;
    for (int d = 0; d < 3; ++d) {
      const double gap = kernel_.sorted.coordinates[d * kernel_.total + slot] - block_.origin[d];
      own[d] = static_cast<float>(gap * block_.scale);
      is_close &= std::abs(own[d]) <= NearbyBlock::kReach;
    }
    if (!is_close) {
      gather_around(slot);
      std::fill_n(own, 3, 0.0F);
    }
    const bool skips_self = !kernel_.loop && kernel_.to_sources == 0;
    return HWY_DYNAMIC_DISPATCH(scan_block)(
        block_, own, skips_self ? static_cast<int32_t>(slot) : -1, lists ? near_.data() : nullptr);
  }

  /// Leaves the slots of a target's sources in near_.
  int64_t list_pairs(int64_t slot) {
    const int64_t count = scan(slot, true);
    if (count >= 0) return count;
    const auto is_too_far = [&](int32_t other) { return !kernel_.is_pair(slot, other); };
    return std::remove_if(near_.begin(), near_.begin() + ~count, is_too_far) - near_.begin();
  }

  void fill(int64_t slot, const Image& target) {
    const int64_t first = kernel_.offsets[target.code], end = kernel_.offsets[target.code + 1];
    // The rows of the result are written in no order, so each is fetched while the scan runs.
    for (int64_t edge = first; edge < std::min(end, first + kLongestRanked); edge += 4) {
      __builtin_prefetch(kernel_.sources + edge, 1);
      if (kernel_.shifts != nullptr) __builtin_prefetch(kernel_.shifts + 3 * edge, 1);
    }
    const int64_t count = list_pairs(slot);
    int64_t* sources = kernel_.sources + first;
    if (kernel_.nearest_first) return write_nearest_first(slot, count, sources);
    const int32_t* near = near_.data();
    const Image* images = kernel_.sorted.images;
    for (int64_t i = 0; i < count; ++i) sources[i] = images[near[i]].row();
    if (kernel_.shifts == nullptr) return;
    int32_t* shifts = kernel_.shifts + 3 * first;
    for (int64_t i = 0; i < count; ++i) {
      const Image source = images[near[i]];
      for (int d = 0; d < 3; ++d) shifts[3 * i + d] = source.shift[d] - target.shift[d];
    }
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
  int64_t key_ = -1;
  int64_t runs_[2 * CellPairsKernel::kRuns] = {};
  NearbyBlock block_ = {};
  bool is_gathered_ = false;
  std::vector<float> axes_;
  std::vector<int32_t> slots_, near_;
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
