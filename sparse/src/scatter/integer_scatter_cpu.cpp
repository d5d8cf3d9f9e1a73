#include "gnn/internal/backend/parallel.h"
#include "sparse/src/scatter/integer_scatter_kernel.h"

namespace gnn::detail {

void IntegerScatterKernel::run_cpu() const { parallel_each(csr.rows * width, *this); }

}  // namespace gnn::detail
