#include <gnn/linalg/linalg.h>
#include <gnn/ops/arithmetic.h>

#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"

namespace gnn::linalg {

using namespace detail;

// [m, 1, n, 1] times [1, p, 1, q] is the result [m p, n q], already in its order.
Tensor kron(const Tensor& a, const Tensor& b) {
  require_same_device("kron", a, b);
  const int dims = std::max(a.dim(), b.dim());
  GNN_CHECK(a.is_floating() && b.is_floating() && 2 * dims <= kMaxDims, "kron",
            "needs floating tensors of at most {} dimensions, got {} and {}", kMaxDims / 2,
            describe(a), describe(b));
  Shape outer;
  Shape inner;
  Shape joined;
  for (int d = dims; d > 0; --d) {
    const int64_t blocks = d <= a.dim() ? a.size(-d) : 1;
    const int64_t block_size = d <= b.dim() ? b.size(-d) : 1;
    outer.insert(outer.end(), {blocks, 1});
    inner.insert(inner.end(), {1, block_size});
    joined.push_back(blocks * block_size);
  }
  return (upcast(a).reshape(outer) * upcast(b).reshape(inner)).reshape(joined);
}

}  // namespace gnn::linalg
