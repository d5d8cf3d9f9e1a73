#include <gnn/backprop/grad.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>

#include <cmath>

#include "gnn/internal/base/shapes.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Arithmetic);

double broadcast_element(const Array& array, const Shape& shape, int64_t position) {
  int64_t offset = 0;
  int64_t stride = 1;
  for (size_t back = 1; back <= array.shape.size(); ++back) {
    const int64_t own = array.shape[array.shape.size() - back];
    offset += position % shape[shape.size() - back] % own * stride;
    position /= shape[shape.size() - back];
    stride *= own;
  }
  return array[offset];
}

Reference elementwise(double (*function)(double, double)) {
  return [function](const Arrays& in) {
    Array out(detail::broadcast_shapes(in[0].shape, in[1].shape).value_or(Shape()));
    for (int64_t i = 0; i < out.size(); ++i) {
      out[i] =
          function(broadcast_element(in[0], out.shape, i), broadcast_element(in[1], out.shape, i));
    }
    return out;
  };
}

TEST_P(Arithmetic, BroadcastsOverRandomShapesAndLayouts) {
  const std::pair<Op, Reference> ops[] = {{[](auto& in) { return in[0] + in[1]; },
                                           elementwise([](double a, double b) { return a + b; })},
                                          {[](auto& in) { return in[0] - in[1]; },
                                           elementwise([](double a, double b) { return a - b; })},
                                          {[](auto& in) { return in[0] * in[1]; },
                                           elementwise([](double a, double b) { return a * b; })},
                                          {[](auto& in) { return in[0] / in[1]; },
                                           elementwise([](double a, double b) { return a / b; })}};
  Cases cases;
  for (int round = 0; round < 24; ++round) {
    Shape shape(cases.integer(1, 4));
    for (int64_t& size : shape) size = cases.integer(round == 0 ? 0 : 1, 5);
    Shape other(shape.begin() + cases.integer(0, std::ssize(shape) - 1), shape.end());
    for (int64_t& size : other) size = cases.integer(0, 2) == 0 ? 1 : size;
    std::swap(shape.front(), shape.back());
    const Tensor strided = random(shape, cases, 1, 2).transpose(0, -1);
    const auto& [op, reference] = ops[round % 4];
    EXPECT_TRUE(agrees(op, reference, {strided, random(other, cases, 1, 2)}, {.roundings = 2}))
        << round;
  }
}

TEST_P(Arithmetic, CoversLargeAndMisalignedArrays) {
  Cases cases;
  const Tensor x = random({300 * 72 + 1}, cases);
  const auto add = [](const Tensors& in) { return in[0] + in[1]; };
  for (const int64_t start : {0, 1}) {
    for (const Shape& other : {Shape{72}, Shape{300, 1}, Shape{300, 72}}) {
      EXPECT_TRUE(
          agrees(add, elementwise([](double a, double b) { return a + b; }),
                 {x.slice(0, start, start + 300 * 72).reshape({300, 72}), random(other, cases)},
                 {.order = 0}));
    }
  }
}

TEST_P(Arithmetic, ComparesAndChooses) {
  const Tensor x = floats({1, 2, NAN});
  EXPECT_TRUE(has_values(x < 2, {1, 0, 0}));
  EXPECT_TRUE(has_values(x >= 2, {0, 1, 0}));
  EXPECT_TRUE(has_values(x != 2, {1, 0, 1}));
  EXPECT_TRUE(has_values(((x > 1) | (x <= 1)) & ~(x == 2), {1, 0, 0}));
  EXPECT_TRUE(has_values(maximum(x, 1.5), {1.5, 2, NAN}));
  EXPECT_TRUE(has_values(minimum(1.5, x), {1, 1.5, NAN}));
  const Tensor y = floats({1, 2, 3}).requires_grad_();
  EXPECT_TRUE(has_values(grad(sum(maximum(y, 2)), y), {0, 0.5, 1}));
  EXPECT_TRUE(has_values(grad(sum(where(x < 2, y * 2, -y)), y), {2, -1, -1}));
}

TEST_P(Arithmetic, WidensFloatsAndKeepsIndicesExact) {
  const Tensor x = floats({1});
  EXPECT_EQ((x * 0.5).dtype(), dtype());
  EXPECT_EQ((x * (x > 0)).dtype(), dtype());
  EXPECT_EQ((x * ones({}, DType::Float32, device())).dtype(), dtype());
  EXPECT_EQ((x + x.to(DType::Float32)).dtype(), wide());
  const int64_t huge = (int64_t{1} << 53) + 1;
  EXPECT_EQ((indices({huge}) * 2 + 1).item<int64_t>(), 2 * huge + 1);
  EXPECT_TRUE(has_values(floor_divide(indices({7, -7, 7}), indices({2, 2, 0})), {3, -4, 0}));
  EXPECT_TRUE(has_values(arange(20, device()).slice(0, 17, 20), {17, 18, 19}));
  EXPECT_REFUSED(x * indices({2}), "multiply", "int64", std::string(to_string(dtype())));
  EXPECT_REFUSED(indices({2}) * 0.5, "multiply", "int64", "0.5");
  EXPECT_REFUSED(indices({2}) / 2, "divide", "int64");
}

TEST_P(Arithmetic, NamesBothOperandsOfAMismatch) {
  EXPECT_REFUSED(floats({1, 2}) + floats({1, 2, 3}), "add", "[2]", "[3]");
  EXPECT_REFUSED(where(floats({1}), 1, 2), "where", "bool");
  if (device().is_cuda()) {
    EXPECT_REFUSED(floats({1}) - tensor({1.0}), "subtract", "cuda:0", "cpu");
  }
}

}  // namespace
}  // namespace gnn::test
