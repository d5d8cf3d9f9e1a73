#include "gnn/src/backend/launch.cuh"
#include "gnn/src/ops/class_loss_kernel.h"

namespace gnn::detail {

void PickKernel::run_cuda() const { launch_each(labels.rows, *this); }
void PlaceKernel::run_cuda() const { launch_each(labels.rows, *this); }

}  // namespace gnn::detail
