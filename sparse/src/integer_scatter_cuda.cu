#include "gnn/src/backend/launch.cuh"
#include "sparse/src/integer_scatter_kernel.h"

namespace gnn::detail {

void IntegerScatterKernel::run_cuda() const { launch_each(csr.rows * width, *this); }

}  // namespace gnn::detail
