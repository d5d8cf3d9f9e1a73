#include "gnn/internal/backend/launch.cuh"
#include "sparse/src/scatter/reduced_bias_kernel.h"

namespace gnn::detail {

void ReducedBiasKernel::run_cuda() const { launch_each(count, *this); }

}  // namespace gnn::detail
