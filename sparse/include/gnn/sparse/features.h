#pragma once

#include <gnn/sparse/sparse_matrix.h>

namespace gnn {

/// Input features, dense or sparse. dropout, Linear and GCNConv take either; dense ones also pass
/// as a Tensor everywhere else.
class Features {
 public:
  Features() = default;
  Features(Tensor dense) : dense_(std::move(dense)) {}
  Features(SparseMatrix sparse) : sparse_(std::move(sparse)) {}
  bool defined() const { return values().defined(); }
  bool is_sparse() const { return sparse_.defined(); }

  Shape shape() const;
  int64_t size(int dim) const;
  DType dtype() const { return values().dtype(); }
  Device device() const { return values().device(); }

  /// Each throws if the features are of the other kind: nothing is made dense unasked.
  operator Tensor() const;
  const SparseMatrix& sparse() const;
  Tensor to_dense() const { return is_sparse() ? sparse_.to_dense() : dense_; }

  Features to(Device device) const;
  Features to(DType dtype) const;

 private:
  const Tensor& values() const { return is_sparse() ? sparse_.values() : dense_; }

  Tensor dense_;
  SparseMatrix sparse_;
};

/// Of sparse features, draws for the stored values alone.
Features dropout(const Features& x, double p = 0.5, bool training = true);

/// x Wᵀ + bias.
Tensor linear(const Features& x, const Tensor& weight, const Tensor& bias = {});

}  // namespace gnn
