#include "gnn/src/backend/parallel.h"
#include "sparse/src/integer_scatter_kernel.h"

namespace gnn::detail {

void IntegerScatterKernel::run_cpu() const { parallel_each(csr.rows * width, *this); }

}  // namespace gnn::detail
