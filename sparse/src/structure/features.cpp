#include <gnn/ops/arithmetic.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/random.h>
#include <gnn/sparse/features.h>
#include <gnn/sparse/products.h>

#include "sparse/internal/pattern.h"

namespace gnn {

using namespace detail;

Shape Features::shape() const {
  return is_sparse() ? Shape{sparse_.rows(), sparse_.cols()} : dense_.shape();
}

int64_t Features::size(int dim) const {
  const Shape sizes = shape();
  return sizes[wrap_dim("size", dim, static_cast<int>(sizes.size()))];
}

Features::operator Tensor() const {
  GNN_CHECK(!is_sparse(), "Features",
            "this op needs dense features, got {}; put a Linear before it, or call to_dense()",
            describe(sparse_.pattern()));
  return dense_;
}

const SparseMatrix& Features::sparse() const {
  GNN_CHECK(is_sparse(), "Features", "these are dense, {}; to_sparse_features makes them sparse",
            describe(dense_));
  return sparse_;
}

Features Features::to(Device device) const {
  return is_sparse() ? Features(sparse_.to(device)) : Features(dense_.to(device));
}

Features Features::to(DType dtype) const {
  return is_sparse() ? Features(sparse_.to(dtype)) : Features(dense_.to(dtype));
}

Features detail::dropout_features(const Features& x, double p, bool training) {
  if (!x.is_sparse()) return dropout(x.to_dense(), p, training);
  return x.sparse().with_values(dropout(x.sparse().values(), p, training));
}

Tensor detail::linear_features(const Features& x, const Tensor& weight, const Tensor& bias) {
  if (!x.is_sparse()) return linear(x.to_dense(), weight, bias);
  GNN_CHECK(weight.dim() == 2 && weight.size(1) == x.size(1) && weight.device() == x.device(),
            "linear", "the input, {}, and the weight, {}, must agree in columns and device",
            describe(x.sparse().pattern()), describe(weight));
  Tensor out = matmul(x.sparse(), weight.t());
  return bias.defined() ? out + bias.to(out.dtype()) : out;
}

}  // namespace gnn
