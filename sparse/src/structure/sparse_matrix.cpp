#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/sparse/scatter.h>
#include <gnn/sparse/segment.h>
#include <gnn/sparse/sparse_matrix.h>

#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/coalesce.h"
#include "sparse/internal/pattern.h"
#include "sparse/internal/ranges.h"

namespace gnn {

using namespace detail;

namespace {

Tensor expanded(std::string_view op, const Tensor& ptr, int64_t size, const Tensor& indices) {
  require_index(op, ptr);
  GNN_CHECK(
      size >= 0 && ptr.shape() == Shape{size + 1} && ptr[-1].item<int64_t>() == indices.numel(), op,
      "the ptr, {}, needs {} offsets that end with the length of the indices, {}", describe(ptr),
      size + 1, describe(indices));
  return index_of_ptr(op, ptr);
}

}  // namespace

SparseMatrix::SparseMatrix(SparsePattern pattern, Tensor values)
    : pattern_(std::move(pattern)), values_(std::move(values)) {
  require_floating("SparseMatrix", values_);
  GNN_CHECK(values_.shape() == Shape{nnz()} && values_.device() == pattern_.device(),
            "SparseMatrix",
            "{} needs a vector with one value for each entry, on its device, got {}",
            describe(pattern_), describe(values_));
}

SparseMatrix SparseMatrix::from_coo(const Tensor& row_indices, const Tensor& col_indices,
                                    const Tensor& values, int64_t rows, int64_t cols) {
  return {{row_indices, col_indices, rows, cols}, values};
}

SparseMatrix SparseMatrix::from_csr(const Tensor& row_ptr, const Tensor& col_indices,
                                    const Tensor& values, int64_t rows, int64_t cols) {
  return from_coo(expanded("from_csr", row_ptr, rows, col_indices), col_indices, values, rows,
                  cols);
}

SparseMatrix SparseMatrix::from_csc(const Tensor& col_ptr, const Tensor& row_indices,
                                    const Tensor& values, int64_t rows, int64_t cols) {
  return from_coo(row_indices, expanded("from_csc", col_ptr, cols, row_indices), values, rows,
                  cols);
}

SparseMatrix SparseMatrix::coalesce() const {
  return {coalesced(pattern_), coalesced_values(pattern_, values_, Reduce::Sum)};
}

SparseMatrix SparseMatrix::from_dense(const Tensor& dense) {
  require_floating("from_dense", dense);
  GNN_CHECK(dense.dim() == 2, "from_dense", "needs a matrix, got {}", describe(dense));
  const Tensor flat = dense.reshape({dense.numel()});
  const Tensor places = mask_to_index(flat != 0);
  const int64_t width = std::max<int64_t>(dense.size(1), 1);
  const Tensor rows = floor_divide(places, width);
  return {{rows, places - rows * width, dense.size(0), dense.size(1)}, gather(flat, places)};
}

Tensor SparseMatrix::to_dense() const {
  GNN_CHECK(rows() * cols() <= kMaxIndex, "to_dense", "{} would have more than 2^31 - 1 elements",
            describe(pattern_));
  const Tensor places = pattern_.row_indices() * cols() + pattern_.col_indices();
  return scatter(values_, places, {.dim_size = rows() * cols()}).reshape({rows(), cols()});
}

}  // namespace gnn
