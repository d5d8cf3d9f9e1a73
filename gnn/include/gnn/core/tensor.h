#pragma once

#include <gnn/base/device.h>
#include <gnn/base/dtype.h>
#include <gnn/base/error.h>
#include <gnn/base/shape.h>

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

namespace gnn {

namespace detail {
struct TensorImpl;
}

/// An n-dimensional array on one device. Copies of a Tensor are handles to the same elements.
class Tensor {
 public:
  /// An undefined tensor, which stands for "none".
  Tensor() = default;
  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) noexcept = default;
  /// `=` points a variable at another tensor, so `x[0] = y` does not compile. Write
  /// `x[0].copy_(y)`.
  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&&) & noexcept = default;
  bool defined() const { return impl_ != nullptr; }

  const Shape& shape() const;
  /// In elements.
  const Shape& strides() const;
  int dim() const { return static_cast<int>(shape().size()); }
  /// Here and everywhere, a negative dimension counts from the end.
  int64_t size(int dim) const;
  int64_t numel() const;
  DType dtype() const;
  Device device() const;
  bool is_floating() const { return gnn::is_floating(dtype()); }
  bool is_contiguous() const;

  /// The elements in row-major order, converted to T and brought to the host.
  template <Element T = float>
  std::vector<T> to_vector() const {
    return read_all<T>();
  }
  /// The only element.
  template <Element T = float>
  T item() const {
    return read_single<T>();
  }

  /// The first element's address, on the tensor's device. Mind strides().
  const void* raw_data() const;
  template <Element T>
  const T* data() const {
    require_dtype(dtype_of<T>());
    return static_cast<const T*>(raw_data());
  }
  /// Once an index or mask has given out this pointer, its sorted form is no longer cached.
  template <Element T>
  T* mutable_data() {
    require_dtype(dtype_of<T>());
    return static_cast<T*>(expose());
  }

  /// These three return the tensor itself if there is nothing to do.
  [[nodiscard]] Tensor to(DType dtype) const;
  [[nodiscard]] Tensor to(Device device) const;
  Tensor contiguous() const;
  Tensor clone() const;

  /// One size may be -1. A view if the tensor is contiguous, else a copy.
  Tensor reshape(Shape shape) const;
  /// Views, which share the elements.
  Tensor transpose(int dim0, int dim1) const;
  Tensor t() const;
  Tensor unsqueeze(int dim) const;
  Tensor squeeze(int dim) const;
  Tensor expand(const Shape& shape) const;
  /// Elements [begin, end) along `dim`. As in Python, they may count from the end and are clipped.
  Tensor slice(int dim, int64_t begin, int64_t end, int64_t step = 1) const;
  Tensor select(int dim, int64_t index) const;
  Tensor operator[](int64_t row) const { return select(0, row); }

  /// A copy of the rows that a bool mask or an integer index picks, with a gradient.
  Tensor operator[](const Tensor& rows) const;

  /// In place, with broadcasting and conversion. Neither is recorded for gradients.
  void copy_(const Tensor& source);
  void fill_(double value);

  bool requires_grad() const;
  /// Makes this a leaf whose gradient backward() keeps.
  Tensor requires_grad_(bool required = true);
  /// A leaf's gradient; undefined before the first backward().
  Tensor grad() const;
  /// The same elements, cut off from the gradient's graph.
  Tensor detach() const;
  /// Adds this tensor's gradient to every leaf's. `seed` is needed unless it has one element.
  void backward(const Tensor& seed = {}, bool retain_graph = false) const;

 private:
  friend struct detail::TensorImpl;
  void require_dtype(DType wanted) const;
  void* expose();
  // Templates compiled into the library have no constraint. Clang 18 and later put one into the
  // symbol's name and GCC 12 does not, so one's program could not link the other's library.
  template <class T>
  std::vector<T> read_all() const;
  template <class T>
  T read_single() const;

  std::shared_ptr<detail::TensorImpl> impl_;
};

/// Elements that are not initialised.
Tensor empty(Shape shape, DType dtype = DType::Float32, Device device = {});

/// A view of the caller's row-major buffer, with no copy. The buffer must outlive the view, unless
/// `owner` keeps it alive.
Tensor from_blob(void* data, Shape shape, DType dtype, Device device = {},
                 std::shared_ptr<void> owner = {});

namespace detail {
template <class T>
Tensor copy_of_values(const std::vector<T>& values, Shape shape);
}

/// A CPU tensor that holds a copy of `values`, in row-major order.
template <Element T>
Tensor tensor(const std::vector<T>& values, Shape shape) {
  return detail::copy_of_values(values, std::move(shape));
}

template <Element T>
Tensor tensor(const std::vector<T>& values) {
  return tensor(values, {static_cast<int64_t>(values.size())});
}

namespace detail {

template <class T>
using StoredAs = std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, int64_t, T>;
template <class T>
using LiteralAs = std::conditional_t<std::is_floating_point_v<T>, float, StoredAs<T>>;

template <class Stored, class T>
Tensor matrix_of(std::initializer_list<std::initializer_list<T>> rows) {
  std::vector<Stored> values;
  const size_t width = rows.size() > 0 ? rows.begin()->size() : 0;
  for (const auto& row : rows) {
    if (row.size() != width) throw Error("tensor: the rows differ in length");
    values.insert(values.end(), row.begin(), row.end());
  }
  return tensor(values, {static_cast<int64_t>(rows.size()), static_cast<int64_t>(width)});
}

}  // namespace detail

/// `tensor({0.5, 2.0})` is float32, `tensor({0, 2})` int64, and `tensor({true, false})` bool.
template <int&... NoTypeIsNamed, class T>
requires std::is_arithmetic_v<T> Tensor tensor(std::initializer_list<T> values) {
  return tensor(std::vector<detail::LiteralAs<T>>(values.begin(), values.end()));
}

/// A matrix, row by row: `tensor({{0, 1}, {1, 2}})`.
template <int&... NoTypeIsNamed, class T>
Tensor tensor(std::initializer_list<std::initializer_list<T>> rows) {
  return detail::matrix_of<detail::LiteralAs<T>>(rows);
}

/// Both with a type that is asked for: `tensor<double>({0.1, 2})` is float64.
template <class T>
Tensor tensor(std::initializer_list<std::type_identity_t<T>> values) {
  return tensor(std::vector<detail::StoredAs<T>>(values.begin(), values.end()));
}

template <class T>
Tensor tensor(std::initializer_list<std::initializer_list<std::type_identity_t<T>>> rows) {
  return detail::matrix_of<detail::StoredAs<T>>(rows);
}

/// In fp32, unless it is in float64, and with a gradient: for a computation of several steps that
/// should round only once.
inline Tensor upcast(const Tensor& x) { return x.to(promote_types(x.dtype(), DType::Float32)); }

}  // namespace gnn
