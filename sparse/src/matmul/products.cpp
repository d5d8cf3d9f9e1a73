#include <gnn/core/guards.h>
#include <gnn/ops/join.h>
#include <gnn/ops/rearrange.h>
#include <gnn/sparse/products.h>

#include "gnn/internal/ops/copy.h"
#include "sparse/internal/expression.h"
#include "sparse/internal/spmm.h"

namespace gnn {
namespace {

using namespace detail;

// Multiplies dimension `dim` of `dense` by `a`.
Tensor multiply_along(const SparseMatrix& a, const Tensor& dense, int dim, Reduce reduce) {
  GNN_CHECK(reduce != Reduce::Prod, "matmul", "reduces by sum, mean, max or min, not by prod");
  const Tensor x = autocast_input(dense).transpose(0, dim);
  const SparseMatrix merged =
      reduce == Reduce::Sum ? a
                            : a.to(promote_types(a.dtype(), accumulator_of(x.dtype()))).coalesce();
  if (reduce == Reduce::Sum || reduce == Reduce::Mean) {
    return spmm(merged.pattern(), merged.values(), x, reduce).transpose(0, dim);
  }
  const Expression products = Expression(EntrySet(merged.pattern()), {Side::Column, x})
                                  .then(Opcode::Multiply, {Side::Entry, merged.values()});
  return reduce_rows(products, reduce, x.dtype()).values.transpose(0, dim);
}

bool is_dense_operand(const Tensor& dense, const SparsePattern& pattern, int least_dims) {
  return dense.is_floating() && dense.device() == pattern.device() && dense.dim() >= least_dims;
}

}  // namespace

Tensor matmul(const SparseMatrix& a, const Tensor& b, Reduce reduce) {
  const int dim = std::max(b.dim() - 2, 0);
  GNN_CHECK(is_dense_operand(b, a.pattern(), 1) && b.size(dim) == a.cols(), "matmul",
            "{} needs a floating matrix of {} rows on its device, got {}", describe(a.pattern()),
            a.cols(), describe(b));
  return multiply_along(a, b, dim, reduce);
}

Tensor matmul(const Tensor& a, const SparseMatrix& b, Reduce reduce) {
  GNN_CHECK(is_dense_operand(a, b.pattern(), 1) && a.size(-1) == b.rows(), "matmul",
            "{} needs a floating matrix of {} columns on its left and on its device, got {}",
            describe(b.pattern()), b.rows(), describe(a));
  return multiply_along(b.t(), a, -1, reduce);
}

Tensor bmm(const SparsePattern& pattern, const Tensor& values, const Tensor& b) {
  GNN_CHECK(is_dense_operand(b, pattern, 3) && b.dim() == 3 && b.size(1) == pattern.cols() &&
                is_dense_operand(values, pattern, 2) &&
                values.shape() == (Shape{b.size(0), pattern.nnz()}),
            "bmm",
            "{} needs floating values [batch, {}] and a floating [batch, {}, n], got {} and {}",
            describe(pattern), pattern.nnz(), pattern.cols(), describe(values), describe(b));
  return spmm(pattern, values.t(), autocast_input(b).transpose(0, 1), Reduce::Sum).transpose(0, 1);
}

Tensor bmm(const std::vector<SparseMatrix>& a, const Tensor& b) {
  GNN_CHECK(!a.empty() && b.dim() == 3 && b.size(0) == std::ssize(a), "bmm",
            "{} sparse matrices need a batch [{}, k, n] of at least one, got {}", a.size(),
            a.size(), describe(b));
  const std::vector<Tensor> items = unbind(b);
  std::vector<Tensor> products;
  products.reserve(a.size());
  for (const SparseMatrix& matrix : a) {
    GNN_CHECK(matrix.rows() == a[0].rows(), "bmm", "{} and {} differ in rows",
              describe(a[0].pattern()), describe(matrix.pattern()));
    products.push_back(matmul(matrix, items[products.size()]));
  }
  return stack(products);
}

SparseMatrix sddmm(const SparsePattern& pattern, const Tensor& a, const Tensor& b) {
  GNN_CHECK(is_dense_operand(a, pattern, 2) && is_dense_operand(b, pattern, 2) &&
                a.shape() == (Shape{pattern.rows(), b.size(0)}) &&
                b.shape() == (Shape{a.size(1), pattern.cols()}),
            "sddmm", "{} needs floating [{}, k] and [k, {}] on its device, got {} and {}",
            describe(pattern), pattern.rows(), pattern.cols(), describe(a), describe(b));
  GNN_CHECK(autocast_type(a.dtype()) == autocast_type(b.dtype()), "sddmm",
            "{} and {} differ in type; cast one with to(dtype), or turn autocast on", describe(a),
            describe(b));
  const Tensor left = autocast_input(a);
  return {pattern, detail::sddmm(pattern, left, autocast_input(b).t(), left.dtype())};
}

}  // namespace gnn
