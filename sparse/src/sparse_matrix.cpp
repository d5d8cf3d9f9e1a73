#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/sparse/scatter.h>
#include <gnn/sparse/sparse_matrix.h>

#include "sparse/src/gather.h"
#include "sparse/src/pattern.h"

namespace gnn {

using namespace detail;

SparseMatrix::SparseMatrix(SparsePattern pattern, Tensor values)
    : pattern_(std::move(pattern)), values_(std::move(values)) {
  require_floating("SparseMatrix", values_);
  GNN_CHECK(values_.shape() == Shape{nnz()} && values_.device() == pattern_.device(),
            "SparseMatrix",
            "{} needs a vector with one value for each entry, on its device, got {}",
            describe(pattern_), describe(values_));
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
  GNN_CHECK(rows() * cols() <= kLargestIndex, "to_dense",
            "{} would have more than 2^31 - 1 elements", describe(pattern_));
  const Tensor places = pattern_.row_indices() * cols() + pattern_.col_indices();
  return scatter(values_, places, {.dim_size = rows() * cols()}).reshape({rows(), cols()});
}

}  // namespace gnn
