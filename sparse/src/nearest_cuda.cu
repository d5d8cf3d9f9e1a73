#include "gnn/src/backend/launch.cuh"
#include "sparse/src/nearest_kernel.h"

namespace gnn::detail {

void NearestKernel::run_cuda() const { launch_each(count, *this); }

}  // namespace gnn::detail
