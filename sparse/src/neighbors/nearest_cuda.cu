#include "gnn/internal/backend/launch.cuh"
#include "sparse/src/neighbors/nearest_kernel.h"

namespace gnn::detail {

void NearestKernel::run_cuda() const { launch_each(count, *this); }

}  // namespace gnn::detail
