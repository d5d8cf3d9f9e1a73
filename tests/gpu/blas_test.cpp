#include "gnn/src/ops/matmul/gpu_blas.h"

#include <gnn/ops/factories.h>

#include "gnn/internal/core/tensor_impl.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(GpuBlas);

// Small whole numbers, so that every type holds each sum exactly.
std::vector<double> whole_numbers(int count, int seed) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = (i * i + seed * i + seed) % 7 - 3;
  return values;
}

TEST_P(GpuBlas, AddsABiasAndAppliesReluAtAnyShapeAndAlignment) {
  if (!device().is_cuda()) GTEST_SKIP() << "only a GPU calls cuBLAS";
  constexpr int kBatch = 2, kN = 5, kK = 8;
  const Tensor workspace = empty({1 << 22}, DType::Bool, device());
  for (int variant = 0; variant < 3 * 32; ++variant) {
    const bool a_flipped = variant & 1, b_flipped = variant & 2, has_bias = variant & 4;
    const bool relu = variant & 8;
    const int shift = variant / 16 % 2, m = std::array{1, 7, 16}[variant / 32];
    const std::vector<double> a = whole_numbers(kBatch * m * kK + shift, 1),
                              b = whole_numbers(kBatch * kK * kN + shift, 2),
                              bias = whole_numbers(m + shift, 3);
    std::vector<double> expected;
    for (int i = 0; i < kBatch * kN * m; ++i) {
      const int item = i / m / kN, row = i % m, column = i / m % kN;
      double sum = has_bias ? bias[shift + row] : 0;
      for (int k = 0; k < kK; ++k) {
        sum += a[shift + item * m * kK + (a_flipped ? row * kK + k : k * m + row)] *
               b[shift + item * kK * kN + (b_flipped ? k * kN + column : column * kK + k)];
      }
      expected.push_back(relu ? std::max(sum, 0.0) : sum);
    }

    const auto shifted = [&](const std::vector<double>& values) {
      return floats(values).slice(0, shift, std::ssize(values));
    };
    const Tensor on_a = shifted(a), on_b = shifted(b), on_bias = shifted(bias);
    const Tensor c = empty({kBatch * kN * m}, dtype(), device());
    detail::gpu_blas_multiply({.dtype = dtype(),
                               .batch = kBatch,
                               .m = m,
                               .n = kN,
                               .k = kK,
                               .a = {on_a.raw_data(), a_flipped, a_flipped ? kK : m, m * kK},
                               .b = {on_b.raw_data(), b_flipped, b_flipped ? kN : kK, kK * kN},
                               .c = detail::address(c),
                               .workspace = detail::address(workspace),
                               .workspace_bytes = 1 << 22,
                               .bias = has_bias ? on_bias.raw_data() : nullptr,
                               .relu = relu});
    EXPECT_TRUE(has_values(c, expected)) << "variant " << variant;
  }
}

}  // namespace
}  // namespace gnn::test
