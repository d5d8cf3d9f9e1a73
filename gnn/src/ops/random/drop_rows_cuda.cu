#include "gnn/internal/backend/launch.cuh"
#include "gnn/src/ops/random/drop_rows_kernel.h"

namespace gnn::detail {

void DropRowsKernel::run_cuda() const { launch_each(rows * blocks_in_row(), *this); }

}  // namespace gnn::detail
