#include "gnn/src/linalg/matrix_batch.h"

#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"

namespace gnn::detail {

void require_matrices(std::string_view op, const Tensor& a) {
  require_floating(op, a);
  GNN_CHECK(a.dim() >= 2, op, "needs a matrix or a batch of them, got {}", describe(a));
  GNN_CHECK(all(isfinite(a)).item<bool>(), op,
            "{} holds an infinity or NaN; isfinite() shows where", describe(a));
}

void require_square(std::string_view op, const Tensor& a) {
  require_matrices(op, a);
  GNN_CHECK(a.size(-1) == a.size(-2), op, "needs a square matrix, got {}", describe(a));
}

MatrixBatch::MatrixBatch(const Tensor& a)
    : values_(contiguous(a.detach().to(Device::cpu()), DType::Float64)) {}

MatrixBatch::MatrixBatch(const Shape& batch, int64_t rows, int64_t columns)
    : values_(empty(with_matrix_shape(batch, rows, columns), DType::Float64)) {}

int64_t MatrixBatch::count() const {
  return values_.numel() == 0 ? 0 : element_count(batch_shape(values_));
}

HostMatrix MatrixBatch::operator[](int64_t item) const {
  const int64_t rows = values_.size(-2);
  const int64_t columns = values_.size(-1);
  return {address<double>(values_) + item * rows * columns, rows, columns};
}

}  // namespace gnn::detail
