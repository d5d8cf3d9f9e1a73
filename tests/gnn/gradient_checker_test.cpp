#include <gnn/autograd/record.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "tests/support/checks.h"

namespace gnn::test {
namespace {

/// Checks x², with one element of its derivative of this order multiplied by `factor`.
bool accepts_square(int64_t size, int order, int64_t element, double factor, DType dtype) {
  Array factors({size}, std::vector<double>(size, 1));
  factors[element] = factor;
  const auto spoilt = [&](const Tensor& grad, int at_order) {
    return order == at_order ? grad * factors.to_tensor() : grad;
  };
  const Op op = [&](const Tensors& in) {
    const Tensor& x = in[0];
    const auto gradient = [&, x](const Tensor& grad) {
      const auto second = [&](const Tensor& outer) { return spoilt(outer * 2, 2); };
      return spoilt(grad * record("twice", x.detach() * 2, {{x, second}}), 1);
    };
    return record("square", x.detach() * x.detach(), {{x, gradient}});
  };
  const Reference reference = [](const Arrays& in) {
    Array squares = in[0];
    for (double& value : squares.values) value *= value;
    return squares;
  };
  return agrees(op, reference, {Cases().array({size}, 1, 2).to_tensor(dtype)}, {.order = order});
}

TEST(GradientChecker, FailsOnOneWrongElementWhereverItLies) {
  for (const int64_t size : {3, 200}) {
    for (const int order : {1, 2}) {
      for (const int64_t element : {int64_t{0}, size / 2, size - 1}) {
        SCOPED_TRACE(::testing::Message() << size << " " << order << " " << element);
        EXPECT_TRUE(accepts_square(size, order, element, 1, DType::Float32));
        for (const double factor : std::vector<double>{NAN, INFINITY, 1e9, 0, -1}) {
          EXPECT_FALSE(accepts_square(size, order, element, factor, DType::Float32)) << factor;
        }
        EXPECT_FALSE(accepts_square(size, order, element, 1e9, DType::BFloat16));
      }
    }
  }
}

}  // namespace
}  // namespace gnn::test
