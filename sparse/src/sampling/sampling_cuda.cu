#include "gnn/internal/backend/launch.cuh"
#include "sparse/src/sampling/negative_kernel.h"
#include "sparse/src/sampling/walk_kernel.h"

namespace gnn::detail {

void NegativePairsKernel::run_cuda() const { launch_each(count, *this); }
void RandomStepKernel::run_cuda() const { launch_each(count, *this); }
void RandomWalkKernel::run_cuda() const { launch_each(count, *this); }

}  // namespace gnn::detail
