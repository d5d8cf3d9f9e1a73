#pragma once

// Arrays of doubles on the host, in which tests write their references as plain loops.

#include <gnn/core/tensor.h>

#include <random>

namespace gnn::test {

struct Array {
  Shape shape;
  std::vector<double> values;

  /// Zeros.
  explicit Array(Shape sizes = {});
  Array(Shape sizes, std::vector<double> elements);
  /// The tensor's values exactly, as rounded to its type.
  explicit Array(const Tensor& tensor);

  int64_t size() const { return std::ssize(values); }
  int64_t rows() const { return shape[0]; }
  /// Elements in a row: all dimensions but the first count as one.
  int64_t width() const;

  double& operator[](int64_t i) { return values[i]; }
  double operator[](int64_t i) const { return values[i]; }
  double& operator()(int64_t row, int64_t column) { return values[row * width() + column]; }
  double operator()(int64_t row, int64_t column) const { return values[row * width() + column]; }

  Tensor to_tensor(DType dtype = DType::Float32, Device device = {}) const;
};

using Arrays = std::vector<Array>;
using Indices = std::vector<int64_t>;

Array product(const Array& a, const Array& b);
Array transposed(const Array& a);

/// A seeded source of test cases, the same with every standard library.
class Cases {
 public:
  explicit Cases(uint64_t seed = 1) : bits_(seed) {}

  /// In [low, high].
  int64_t integer(int64_t low, int64_t high);
  double real(double low, double high);
  Array array(const Shape& shape, double low = -1, double high = 1);
  /// Distinct values in [-2, 2], exact in every floating type and away from zero: up to 256 of
  /// them.
  Array distinct(const Shape& shape);
  Indices indices(int64_t count, int64_t size);
  /// With a hub that takes about half, and some values that never occur.
  Indices skewed_indices(int64_t count, int64_t size);

 private:
  std::mt19937_64 bits_;
};

}  // namespace gnn::test
