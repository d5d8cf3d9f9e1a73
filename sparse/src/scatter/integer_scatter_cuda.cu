#include "gnn/internal/backend/launch.cuh"
#include "sparse/src/scatter/integer_scatter_kernel.h"

namespace gnn::detail {

void IntegerScatterKernel::run_cuda() const { launch_each(csr.rows * width, *this); }

}  // namespace gnn::detail
