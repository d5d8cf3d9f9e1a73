#include "gnn/internal/backend/parallel.h"
#include "gnn/src/indexing/put_rows_kernel.h"

namespace gnn::detail {

void PutRowsKernel::run_cpu() const {
  with_element_type(dtype, [&]<class T>() {
    parallel_for(rows, items_per_task(width), [kernel = *this](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        for (int64_t column = 0; column < kernel.width; ++column) kernel.put<T>(row, column);
      }
    });
  });
}

}  // namespace gnn::detail
