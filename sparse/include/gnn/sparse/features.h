#pragma once

#include <gnn/sparse/sparse_matrix.h>

#include <concepts>

namespace gnn {

/// Input features, dense or sparse. dropout, Linear and most layers take either; dense ones also
/// pass as a Tensor everywhere else.
class Features {
 public:
  Features() = default;
  Features(Tensor dense) : dense_(std::move(dense)) {}
  /// From a Parameter, for instance.
  template <std::convertible_to<Tensor> Dense>
  requires(!std::same_as<Dense, Features>) Features(const Dense& dense) : dense_(dense) {}
  Features(SparseMatrix sparse) : sparse_(std::move(sparse)) {}
  bool defined() const { return values().defined(); }
  bool is_sparse() const { return sparse_.defined(); }

  Shape shape() const;
  int64_t size(int dim) const;
  DType dtype() const { return values().dtype(); }
  Device device() const { return values().device(); }

  /// Each throws if the features are of the other kind: there is no implicit conversion to dense.
  operator Tensor() const;
  const SparseMatrix& sparse() const;
  Tensor to_dense() const { return is_sparse() ? sparse_.to_dense() : dense_; }

  /// The rows that a mask or an index chooses.
  Features operator[](const Tensor& rows) const {
    return is_sparse() ? Features(sparse_[rows]) : Features(dense_[rows]);
  }

  [[nodiscard]] Features to(Device device) const;
  [[nodiscard]] Features to(DType dtype) const;

 private:
  const Tensor& values() const { return is_sparse() ? sparse_.values() : dense_; }

  Tensor dense_;
  SparseMatrix sparse_;
};

namespace detail {
Features dropout_features(const Features& x, double p, bool training);
Tensor linear_features(const Features& x, const Tensor& weight, const Tensor& bias);
}  // namespace detail

// Templates, so that whatever converts to both Tensor and Features takes the op on tensors.
template <class T>
concept MaybeSparse = std::same_as<T, Features> || std::same_as<T, SparseMatrix>;

/// On sparse features, dropout applies to the stored values alone.
Features dropout(const MaybeSparse auto& x, double p = 0.5, bool training = true) {
  return detail::dropout_features(x, p, training);
}

/// x Wᵀ + bias.
Tensor linear(const MaybeSparse auto& x, const Tensor& weight, const Tensor& bias = {}) {
  return detail::linear_features(x, weight, bias);
}

template <>
struct detail::BufferParts<Features> {
  static StateDict split(const Features& held);
  static Features join(const FindPart& find, const Features& held, Device device);
  static void assign(Features& held, const Features& joined) { held = joined; }
};

}  // namespace gnn
