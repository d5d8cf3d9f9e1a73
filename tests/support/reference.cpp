#include "tests/support/reference.h"

#include <numeric>

#include "gnn/internal/base/shapes.h"

namespace gnn::test {

Array::Array(Shape sizes) : shape(std::move(sizes)), values(detail::element_count(shape)) {}

Array::Array(Shape sizes, std::vector<double> elements)
    : shape(std::move(sizes)), values(std::move(elements)) {}

Array::Array(const Tensor& tensor) : Array(tensor.shape()) {
  if (tensor.is_floating()) {
    std::ranges::copy(tensor.to_vector<double>(), values.begin());
  } else {
    std::ranges::copy(tensor.to_vector<int64_t>(), values.begin());
  }
}

int64_t Array::width() const { return shape.size() == 2 ? shape[1] : detail::row_width(shape); }

Tensor Array::to_tensor(DType dtype, Device device) const {
  return tensor(values, shape).to(dtype).to(device);
}

Array product(const Array& a, const Array& b) {
  Array out({a.rows(), b.width()});
  for (int64_t i = 0; i < a.rows(); ++i) {
    for (int64_t k = 0; k < b.rows(); ++k) {
      for (int64_t j = 0; j < b.width(); ++j) out(i, j) += a(i, k) * b(k, j);
    }
  }
  return out;
}

Array transposed(const Array& a) {
  Array out({a.width(), a.rows()});
  for (int64_t i = 0; i < a.rows(); ++i) {
    for (int64_t j = 0; j < a.width(); ++j) out(j, i) = a(i, j);
  }
  return out;
}

int64_t Cases::integer(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(bits_() % (high - low + 1));
}

double Cases::real(double low, double high) {
  return low + (high - low) * static_cast<double>(bits_() >> 11) * 0x1p-53;
}

Array Cases::array(const Shape& shape, double low, double high) {
  Array out(shape);
  for (double& value : out.values) value = real(low, high);
  return out;
}

Array Cases::distinct(const Shape& shape) {
  std::vector<double> pool(256);
  for (int i = 0; i < 256; ++i) {
    pool[i] = (i - 127.5) / 64;
    std::swap(pool[i], pool[integer(0, i)]);
  }
  Array out(shape);
  for (int64_t i = 0; i < out.size(); ++i) out[i] = pool.at(i);
  return out;
}

Indices Cases::indices(int64_t count, int64_t size) {
  Indices out(count);
  for (int64_t& index : out) index = integer(0, size - 1);
  return out;
}

Indices Cases::skewed_indices(int64_t count, int64_t size) {
  Indices out = indices(count, size);
  for (int64_t& index : out) {
    if (index % 3 == 0 || integer(0, 3) == 0) index = size / 2;
  }
  return out;
}

}  // namespace gnn::test
