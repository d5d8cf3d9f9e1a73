#include "gnn/internal/backend/parallel.h"
#include "sparse/src/neighbors/nearest_kernel.h"

namespace gnn::detail {

void NearestKernel::run_cpu() const {
  constexpr int64_t kPointsPerTask = 64;
  parallel_for(count, kPointsPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) (*this)(i);
  });
}

}  // namespace gnn::detail
