#include "gnn/internal/backend/parallel.h"
#include "gnn/src/indexing/spmm_double_kernel.h"

namespace gnn::detail {

void DoubleSpmmKernel::run_cpu() const {
  const int64_t features = width / heads;
  const int64_t grain = items_per_task(width * (1 + csr.entries / csr.rows));
  parallel_for(csr.rows, grain, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      for (int64_t first = 0; first < width; first += features)
        sum(row, first, features, out + row * width + first);
    }
  });
}

}  // namespace gnn::detail
