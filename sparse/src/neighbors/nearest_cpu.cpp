#include <atomic>
#include <cmath>
#include <limits>
#include <vector>

#include "gnn/internal/backend/parallel.h"
#include "sparse/src/neighbors/edge_vectors_kernel.h"
#include "sparse/src/neighbors/fps_kernel.h"
#include "sparse/src/neighbors/nearest_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/src/neighbors/nearest_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The first place from `i` on whose score is in (low, high], or `count`.
int64_t next_score_between(const float* scores, int64_t i, int64_t count, float low, float high) {
  const hn::ScalableTag<float> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const auto lows = hn::Set(d, low), highs = hn::Set(d, high);
  for (; i + lanes <= count; i += lanes) {
    const auto some = hn::LoadU(d, scores + i);
    const auto is_between = hn::And(hn::Gt(some, lows), hn::Le(some, highs));
    if (!hn::AllFalse(d, is_between)) return i + hn::FindFirstTrue(d, is_between);
  }
  while (i < count && (scores[i] <= low || scores[i] > high)) ++i;
  return i;
}

/// The lowest of each column, with the scores as rows of `groups`, a multiple of 16.
void lowest_scores(const float* scores, int64_t count, int64_t groups, float* lowest) {
  const hn::CappedTag<float, 16> d;
  for (int64_t i = 0; i < groups; i += static_cast<int64_t>(hn::Lanes(d))) {
    auto least = hn::LoadU(d, scores + i);
    for (int64_t first = groups; first + groups <= count; first += groups) {
      least = hn::Min(least, hn::LoadU(d, scores + first + i));
    }
    hn::StoreU(least, d, lowest + i);
  }
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(next_score_between);
HWY_EXPORT(lowest_scores);

namespace {

/// A score that at least `wanted` reach, and seldom many more: that of the lowest in a few groups.
float guess_threshold(const float* scores, int64_t count, int64_t wanted,
                      std::vector<float>& room) {
  const int64_t groups = 16 * ceil_div(wanted, 6);
  if (count < 2 * groups) return -INFINITY;
  room.resize(groups);
  HWY_DYNAMIC_DISPATCH(lowest_scores)(scores, count, groups, room.data());
  std::nth_element(room.begin(), room.begin() + wanted - 1, room.end());
  return room[wanted - 1];
}

/// The likely nearest are measured first, which leaves few of the others to measure.
void take_scores(const ScoreTileKernel& tile, int64_t i, std::vector<float>& room) {
  const int64_t target = tile.first_target + i, begin = tile.begin_for(target);
  const int64_t count = tile.end_for(target) - begin;
  if (count <= 0) return;
  const float* scores = tile.scores + i * tile.source_count + (begin - tile.first_source);
  Collector collector(tile.selection, target);
  const auto measure_between = [&](float low, float high) {
    for (int64_t j = 0;; ++j) {
      // Rounding keeps the order, so no float within the bound is above the rounded bound.
      high = std::min(high, static_cast<float>(tile.highest_score(collector, target)));
      if (high <= low) return;
      j = HWY_DYNAMIC_DISPATCH(next_score_between)(scores, j, count, low, high);
      if (j == count) return;
      tile.measure(collector, target, begin + j);
    }
  };
  const int64_t missing = collector.missing();
  const float guess = missing > 0 && missing < count
                          ? guess_threshold(scores, count, missing + 1, room)
                          : -INFINITY;
  measure_between(-INFINITY, guess);
  measure_between(guess, INFINITY);
  collector.leave(tile.is_last_for(target));
}

/// Lowers the distances of the points from `begin` to `end` by a new sample, and returns the
/// farthest of them.
int64_t farthest_after(const FpsKernel& kernel, int64_t sample, int64_t begin, int64_t end) {
  constexpr int64_t kChunk = 128;
  kernel.distances[sample] = FpsKernel::kPicked;
  int64_t farthest = sample;
  double longest = FpsKernel::kPicked;
  for (int64_t first = begin; first < end; first += kChunk) {
    const int64_t count = std::min(kChunk, end - first);
    double squared[kChunk] = {};
    for (int64_t d = 0; d < kernel.dims; ++d) {
      const double* axis = kernel.coordinates + d * kernel.points;
      const double own = axis[sample];
      for (int64_t i = 0; i < count; ++i) {
        squared[i] += (axis[first + i] - own) * (axis[first + i] - own);
      }
    }
    double* distances = kernel.distances + first;
    for (int64_t i = 0; i < count; ++i) distances[i] = std::min(distances[i], squared[i]);
    for (int64_t i = 0; i < count; ++i) {
      if (distances[i] > longest) [[unlikely]] {
        longest = distances[i];
        farthest = first + i;
      }
    }
  }
  return farthest;
}

}  // namespace

void TreeSearchKernel::run_cpu() const {
  constexpr int64_t kPointsPerTask = 64;
  // Past the limit the search is refused, so the rest need not be counted.
  std::atomic<int64_t> counted = 0;
  parallel_for(count, kPointsPerTask, [&](int64_t begin, int64_t end) {
    if (counted > std::numeric_limits<int32_t>::max()) return;
    const TreeSearchKernel kernel = *this;
    int64_t pairs = 0;
    for (int64_t i = begin; i < end; ++i) {
      kernel(i);
      pairs += selection.counts[order != nullptr ? order[i] : i];
    }
    counted += pairs;
  });
}

void ScoreTileKernel::run_cpu() const {
  constexpr int64_t kTargetsPerTask = 16;
  parallel_for(count, kTargetsPerTask, [&](int64_t begin, int64_t end) {
    std::vector<float> room;
    for (int64_t i = begin; i < end; ++i) take_scores(*this, i, room);
  });
}

void FpsKernel::run_cpu() const {
  parallel_tasks(graphs, [&](int64_t graph, int) {
    int64_t* out = samples + sample_ptr[graph];
    *out = starts[graph];
    for (++out; out < samples + sample_ptr[graph + 1]; ++out) {
      *out = farthest_after(*this, out[-1], point_ptr[graph], point_ptr[graph + 1]);
    }
  });
}

void EdgeVectorsKernel::run_cpu() const { parallel_each(count, *this); }

}  // namespace gnn::detail
#endif
