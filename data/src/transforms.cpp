#include <gnn/data/transforms.h>
#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/scatter.h>

#include "gnn/internal/base/check.h"

namespace gnn {
namespace {

Tensor normalized(const Tensor& x) {
  if (x.numel() == 0) return x;
  const Tensor shifted = upcast(x) - upcast(amin(x));
  return (shifted / maximum(sum(shifted, -1, true), 1))
      .to(x.is_floating() ? x.dtype() : DType::Float32);
}

SparseMatrix normalized(const SparseMatrix& x) {
  if (x.nnz() == 0) return x;
  const Tensor values = upcast(x.values());
  GNN_CHECK(amin(values).item() >= 0, "normalize_features",
            "the feature {} is negative; normalise before to_sparse_features", amin(values).item());
  // With no zero left out, the smallest feature may be above zero.
  if (x.nnz() >= x.rows() * x.cols()) return SparseMatrix::from_dense(normalized(x.to_dense()));
  const Tensor& rows = x.pattern().row_indices();
  const Tensor totals = scatter(values, rows, {.dim_size = x.rows()});
  return x.with_values((values / gather(maximum(totals, 1), rows)).to(x.dtype()));
}

}  // namespace

Data normalize_features(Data data) {
  GNN_CHECK(data.x.defined(), "normalize_features", "the graph has no features");
  data.x = data.x.is_sparse() ? Features(normalized(data.x.sparse()))
                              : Features(normalized(data.x.to_dense()));
  return data;
}

Data to_sparse_features(Data data) {
  GNN_CHECK(data.x.defined(), "to_sparse_features", "the graph has no features");
  if (!data.x.is_sparse()) data.x = SparseMatrix::from_dense(data.x);
  return data;
}

}  // namespace gnn
