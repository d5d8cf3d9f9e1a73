#include <gnn/sparse/products.h>

#include "gnn/src/ops/copy.h"
#include "sparse/src/pattern.h"
#include "sparse/src/spmm.h"

namespace gnn {

using namespace detail;

Tensor matmul(const SparseMatrix& a, const Tensor& b, Reduce reduce) {
  GNN_CHECK(b.is_floating() && b.dim() == 2 && b.size(0) == a.cols() && b.device() == a.device(),
            "matmul", "{} needs a floating matrix of {} rows on its device, got {}",
            describe(a.pattern()), a.cols(), describe(b));
  return spmm(a.pattern(), a.values(), autocast_input(b), reduce);
}

}  // namespace gnn
