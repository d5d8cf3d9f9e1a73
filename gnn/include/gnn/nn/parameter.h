#pragma once

#include <gnn/core/tensor.h>

#include <functional>

namespace gnn {

namespace detail {
struct ParameterState;
}

enum class StorageKind { Dense, RowSparse };

struct ParameterOptions {
  /// A row-sparse value lives in a store, and is read through `row_sparse_data` alone. In a
  /// ProcessGroup it is sharded: a rank holds its own_rows(), and all ranks create, assign and move
  /// it together.
  StorageKind storage = StorageKind::Dense;
  /// A row-sparse gradient holds only the rows that were read, and only those are updated.
  StorageKind grad_storage = storage;
  /// A row-sparse value and its optimizer state stay in host memory when the model moves to a GPU.
  bool stays_on_host = false;
};

struct RowSparseGrad {
  Tensor row_ids;  ///< int64 [n], ascending, each once
  Tensor rows;     ///< [n, ...], in fp32, or in float64 if the parameter is

  bool defined() const { return rows.defined(); }
};

/// As a layer's input width, or a size of a deferred parameter: known at the first forward pass.
inline constexpr int64_t kDeferred = -1;

/// A trained tensor and its gradient. Copies are handles to the same parameter, and stay valid when
/// it moves to another device or type.
class Parameter {
 public:
  /// An undefined parameter, such as the bias of a layer that has none.
  Parameter() = default;
  /// Holds a copy of `value`.
  explicit Parameter(Tensor value, const ParameterOptions& options = {});
  /// One with no value until the first `assign`. Some of its sizes may be kDeferred.
  static Parameter deferred(Shape shape, const ParameterOptions& options = {});
  /// A table of `rows` rows with row-sparse storage, of which each rank gives just its own_rows().
  static Parameter from_own_rows(Tensor own, int64_t rows, bool stays_on_host = false);

  bool defined() const { return state_ != nullptr; }
  bool is_deferred() const;
  Shape shape() const;
  DType dtype() const;
  /// Where it computes. A table that stays on the host sends its rows there.
  Device device() const;
  const ParameterOptions& options() const;

  /// The value, as ops take it. Undefined for an undefined parameter. Throws if it is row-sparse.
  Tensor data() const;
  operator Tensor() const { return data(); }
  /// The rows that an index or a mask picks.
  Tensor operator[](const Tensor& rows) const;
  /// A copy on device() of the rows with these ids, which may repeat and may be on any device.
  Tensor row_sparse_data(const Tensor& row_ids) const;

  /// Undefined before the first backward pass, and after zero_grad(). Each throws if the gradient's
  /// storage is of the other kind.
  Tensor grad() const;
  RowSparseGrad row_sparse_grad() const;
  void zero_grad() const;
  /// `hook` runs in each backward pass, as soon as this gradient is complete.
  void on_grad_ready(std::function<void()> hook) const;

  bool requires_grad() const;
  /// `false` freezes it: it gets no gradient, and optimizers pass over it.
  void requires_grad_(bool required = true) const;

  /// Overwrites the value, and its master weights, with one of the same shape, from any device and
  /// floating type. A sharded table also takes this rank's rows alone.
  void assign(const Tensor& value) const;
  /// Both drop the gradient if they change anything.
  void to(Device device) const;
  void to(DType dtype) const;

  bool is_same(const Parameter& other) const { return state_ == other.state_; }

 private:
  friend struct detail::ParameterState;

  std::shared_ptr<detail::ParameterState> state_;
};

}  // namespace gnn
