#include <utility>

#include "gnn/internal/backend/parallel.h"
#include "sparse/src/sampling/negative_kernel.h"
#include "sparse/src/sampling/walk_kernel.h"

namespace gnn::detail {

// Many binary searches take their steps together and with no branch, so their cache misses overlap.
void NegativePairsKernel::run_cpu() const {
  constexpr int64_t kLanes = 64;
  parallel_for(count, kTaskElements / 8, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += kLanes) {
      const int64_t lanes = std::min(kLanes, end - first);
      Choice choices[kLanes];
      int64_t passed[kLanes], left[kLanes];
      int searching[kLanes], live = 0;
      for (int lane = 0; lane < lanes; ++lane) {
        choices[lane] = choose(first + lane);
        passed[lane] = starts[choices[lane].source];
        left[lane] = starts[choices[lane].source + 1] - passed[lane];
        __builtin_prefetch(free_below + passed[lane] + left[lane] / 2);
        searching[live] = lane;
        live += left[lane] > 0 ? 1 : 0;
      }
      while (live > 0) {
        for (int i = 0, searches = std::exchange(live, 0); i < searches; ++i) {
          const int lane = searching[i];
          const int64_t half = left[lane] / 2;
          const int64_t passes = free_below[passed[lane] + half] <= choices[lane].rank ? 1 : 0;
          passed[lane] += passes * (half + 1);
          left[lane] = (left[lane] - passes) / 2;
          __builtin_prefetch(free_below + passed[lane] + left[lane] / 2);
          searching[live] = lane;
          live += left[lane] > 0 ? 1 : 0;
        }
      }
      for (int lane = 0; lane < lanes; ++lane) write(first + lane, choices[lane], passed[lane]);
    }
  });
}

void RandomStepKernel::run_cpu() const { parallel_each(count, *this); }

void RandomWalkKernel::run_cpu() const {
  parallel_for(count, items_per_task(8 * length), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) (*this)(i);
  });
}

}  // namespace gnn::detail
