#include "gnn/internal/backend/launch.cuh"
#include "sparse/src/matmul/spgemm_kernel.h"

namespace gnn::detail {

void SparseDotKernel::run_cuda() const { launch_each(entries, *this); }

}  // namespace gnn::detail
