#pragma once

#include <gnn/core/tensor.h>

#include <functional>

namespace gnn {

/// A trained tensor and its gradient. Copies are handles to the same parameter, and stay valid when
/// it moves to another device or type.
class Parameter {
 public:
  /// An undefined parameter, such as the bias of a layer that has none.
  Parameter() = default;
  explicit Parameter(const Tensor& value);
  bool defined() const { return value_ != nullptr; }

  /// The value, as ops take it. Undefined for an undefined parameter.
  Tensor data() const { return defined() ? *value_ : Tensor(); }
  operator Tensor() const { return data(); }
  Tensor operator[](const Tensor& rows) const { return data()[rows]; }

  /// Undefined before the first backward pass, and after zero_grad().
  Tensor grad() const { return data().grad(); }
  void zero_grad() const;
  /// `hook` runs in each backward pass, as soon as this gradient is complete.
  void on_grad_ready(std::function<void()> hook) const;

  /// Overwrites the value with one of the same shape, from any device and floating type.
  void assign(const Tensor& value) const;
  /// Both drop the gradient if they change anything.
  void to(Device device) const;
  void to(DType dtype) const;

  bool is_same(const Parameter& other) const { return value_ == other.value_; }

 private:
  void replace(const Tensor& value) const;

  std::shared_ptr<Tensor> value_;
};

}  // namespace gnn
