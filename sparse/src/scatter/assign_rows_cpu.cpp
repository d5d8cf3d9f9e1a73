#include <cstring>

#include "gnn/internal/backend/parallel.h"
#include "sparse/src/scatter/assign_rows_kernel.h"

namespace gnn::detail {

void AssignRowsKernel::run_cpu() const {
  const size_t bytes = width * size_of(dtype);
  parallel_for(count, items_per_task(width), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      std::memcpy(static_cast<char*>(table) + index[row] * bytes,
                  static_cast<const char*>(rows) + row * bytes, bytes);
    }
  });
}

}  // namespace gnn::detail
