#pragma once

#include <gnn/core/tensor.h>

#include <concepts>

namespace gnn {

/// A tensor or a plain number: elementwise ops take either on each side.
class Operand {
 public:
  template <std::convertible_to<Tensor> T>
  Operand(const T& tensor) : tensor_(tensor), is_number_(false) {}
  template <std::integral T>
  Operand(T number) : real_(static_cast<double>(number)), integer_(number), is_integer_(true) {}
  template <std::floating_point T>
  Operand(T number) : real_(number) {}

  bool is_number() const { return is_number_; }
  bool is_integer() const { return is_integer_; }
  /// Undefined for a number.
  const Tensor& tensor() const { return tensor_; }
  double real() const { return real_; }
  int64_t integer() const { return integer_; }

 private:
  Tensor tensor_;
  double real_ = 0;
  int64_t integer_ = 0;
  bool is_number_ = true;
  bool is_integer_ = false;
};

}  // namespace gnn
