#include <cmath>
#include <vector>

#include "gnn/internal/backend/parallel.h"
#include "sparse/src/neighbors/edge_vectors_kernel.h"
#include "sparse/src/neighbors/fps_kernel.h"
#include "sparse/src/neighbors/nearest_kernel.h"

namespace gnn::detail {
namespace {

/// Calls visit(i) for each score in (low, high()], where `high` may fall meanwhile.
template <class High, class Visit>
void for_scores_between(const float* scores, int64_t count, float low, const High& high,
                        const Visit& visit) {
  constexpr int64_t kChunk = 32;
  float highest = high();
  for (int64_t first = 0; first < count; first += kChunk) {
    const int64_t end = std::min(count, first + kChunk);
    int hits = 0;
    if (end - first == kChunk) {
      for (int64_t i = 0; i < kChunk; ++i) {
        hits += static_cast<int>(scores[first + i] > low) &
                static_cast<int>(scores[first + i] <= highest);
      }
      if (hits == 0) continue;
    }
    for (int64_t i = first; i < end; ++i) {
      if (scores[i] > highest || scores[i] <= low) continue;
      visit(i);
      highest = high();
    }
  }
}

/// A score that at least `wanted` reach, and seldom many more: that of the lowest in a few groups.
float guess_threshold(const float* scores, int64_t count, int64_t wanted,
                      std::vector<float>& room) {
  const int64_t groups = 16 * ceil_div(wanted, 8);
  if (count < 2 * groups) return -INFINITY;
  room.assign(scores, scores + groups);
  float* lowest = room.data();
  for (int64_t first = groups; first + groups <= count; first += groups) {
    for (int64_t i = 0; i < groups; ++i) lowest[i] = std::min(lowest[i], scores[first + i]);
  }
  std::nth_element(lowest, lowest + wanted - 1, lowest + groups);
  return lowest[wanted - 1];
}

/// The likely nearest are measured first, which leaves few of the others to measure.
void take_scores(const ScoreTileKernel& tile, int64_t i, std::vector<float>& room) {
  const int64_t target = tile.first_target + i, begin = tile.begin_for(target);
  const int64_t count = tile.end_for(target) - begin;
  if (count <= 0) return;
  const float* scores = tile.scores + i * tile.source_count + (begin - tile.first_source);
  Collector collector(tile.selection, target);
  const auto measure = [&](int64_t j) { tile.measure(collector, target, begin + j); };
  // Rounding keeps the order, so no float within the bound is above the rounded bound.
  const auto highest = [&] { return static_cast<float>(tile.highest_score(collector, target)); };
  float guess = -INFINITY;
  if (collector.missing() > 0 && collector.missing() < count) {
    guess = guess_threshold(scores, count, collector.missing() + 1, room);
    const auto likely = [&] { return std::min(guess, highest()); };
    for_scores_between(scores, count, -INFINITY, likely, measure);
  }
  for_scores_between(scores, count, guess, highest, measure);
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
  parallel_for(count, kPointsPerTask, [&](int64_t begin, int64_t end) {
    const TreeSearchKernel kernel = *this;
    for (int64_t i = begin; i < end; ++i) kernel(i);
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
