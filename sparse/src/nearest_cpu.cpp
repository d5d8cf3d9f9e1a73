#include "gnn/src/backend/parallel.h"
#include "sparse/src/nearest_kernel.h"

namespace gnn::detail {

void NearestKernel::run_cpu() const {
  parallel_for(points, items_per_task(points * dims), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) (*this)(i);
  });
}

}  // namespace gnn::detail
