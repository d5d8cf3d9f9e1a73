#include "gnn/internal/backend/parallel.h"
#include "sparse/src/matmul/spgemm_kernel.h"

namespace gnn::detail {

void SparseDotKernel::run_cpu() const { parallel_each(entries, *this); }

}  // namespace gnn::detail
