#include "gnn/src/backend/parallel.h"
#include "gnn/src/ops/class_loss_kernel.h"

namespace gnn::detail {

void PickKernel::run_cpu() const { parallel_each(labels.rows, *this); }
void PlaceKernel::run_cpu() const { parallel_each(labels.rows, *this); }

}  // namespace gnn::detail
