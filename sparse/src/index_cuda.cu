#include "gnn/src/backend/launch.cuh"
#include "sparse/src/index_kernel.h"

namespace gnn::detail {

void RangeOfEachKernel::run_cuda() const { launch_each(count, *this); }

}  // namespace gnn::detail
