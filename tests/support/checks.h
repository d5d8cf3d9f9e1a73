#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "tests/support/reference.h"

namespace gnn::test {

/// The largest magnitude among the finite elements.
double largest_finite(const Array& array);

/// The error allowed in a result of this type, as a share of the largest expected magnitude:
/// 1e-12 in float64, 1e-5 in fp32, and four roundings of a half type: 2e-3 in fp16, 1.6e-2 in bf16.
double tolerance(DType dtype);

/// Same shape, and every element within `allowed` (by default the type's tolerance). Infinities and
/// NaN must match exactly.
::testing::AssertionResult is_close(const Tensor& actual, const Array& expected,
                                    double allowed = -1);

/// The elements in row-major order are exactly these.
::testing::AssertionResult has_values(const Tensor& actual, const std::vector<double>& expected);

::testing::AssertionResult has_same_bits(const Tensor& a, const Tensor& b);

/// `action` throws a gnn::Error whose message holds each of `words`.
::testing::AssertionResult is_refused(const std::function<void()>& action,
                                      const std::vector<std::string>& words);

using Tensors = std::vector<Tensor>;
using Op = std::function<Tensor(const Tensors&)>;
using Reference = std::function<Array(const Arrays&)>;

/// The op's result, and then its inputs' gradients for a fixed random seed.
Tensors result_and_gradients(const Op& op, const Tensors& inputs);

struct Agreement {
  /// 0 compares results alone; 1 adds gradients; 2 adds gradients of gradients.
  int order = 2;
  /// Multiplies the type's tolerance, for an op that rounds more than once.
  double roundings = 1;
};

/// Compares `op` with a reference in double: its result, and its derivatives against the
/// reference's central differences. Large inputs are probed at some elements, and along one
/// direction through all. No derivative may be NaN or infinite.
::testing::AssertionResult agrees(const Op& op, const Reference& reference, const Tensors& inputs,
                                  const Agreement& agreement = {});

}  // namespace gnn::test

#define EXPECT_REFUSED(statement, ...) \
  EXPECT_TRUE(::gnn::test::is_refused([&] { static_cast<void>(statement); }, {__VA_ARGS__}))
