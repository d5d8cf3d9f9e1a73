#include "gnn/internal/backend/launch.cuh"
#include "gnn/src/indexing/put_rows_kernel.h"

namespace gnn::detail {
namespace {

template <class T>
__global__ void put_rows_kernel(PutRowsKernel kernel) {
  const int64_t i = thread_index();
  if (i < kernel.rows * kernel.width) kernel.put<T>(i / kernel.width, i % kernel.width);
}

}  // namespace

void PutRowsKernel::run_cuda() const {
  with_element_type(dtype, [&]<class T>() { launch(put_rows_kernel<T>, rows * width, *this); });
}

}  // namespace gnn::detail
