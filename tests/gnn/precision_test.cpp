#include <gnn/autograd/record.h>
#include <gnn/backprop/grad.h>
#include <gnn/core/guards.h>
#include <gnn/core/runtime.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/reduce.h>

#include <thread>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(Tf32);

TEST(Guards, NestAndStayOnTheirThread) {
  const PrecisionSettings both{DType::Float16, true};
  const AutocastGuard autocast(DType::Float16);
  const Tf32Guard tf32(true);
  {
    const FullPrecisionGuard full;
    EXPECT_EQ(precision_settings(), PrecisionSettings());
    const AutocastGuard inner(DType::BFloat16);
    EXPECT_EQ(matmul(ones({1, 1}), ones({1, 1})).dtype(), DType::BFloat16);
  }
  {
    const AutocastGuard off(std::nullopt);
    EXPECT_EQ(precision_settings(), PrecisionSettings{.tf32 = true});
  }
  std::thread([] { EXPECT_EQ(precision_settings(), PrecisionSettings()); }).join();
  EXPECT_REFUSED(AutocastGuard(DType::Float32), "float16 or bfloat16");
  EXPECT_EQ(precision_settings(), both);
}

TEST(Guards, ReachTheBackwardPassAfterAnExceptionHasEndedThem) {
  const PrecisionSettings of_forward{DType::BFloat16, true};
  const Tensor x = ones({1}).requires_grad_();
  Tensor y;
  PrecisionSettings of_backward;
  const auto forward = [&] {
    const PrecisionGuard guard(of_forward);
    y = record("spy", x, {{x, [&](const Tensor&) -> Tensor {
                             of_backward = precision_settings();
                             throw Error("in backward");
                           }}});
    throw Error("in forward");
  };
  EXPECT_REFUSED(forward(), "in forward");
  EXPECT_EQ(precision_settings(), PrecisionSettings());
  EXPECT_REFUSED(y.backward(), "in backward");
  EXPECT_EQ(of_backward, of_forward);
  EXPECT_EQ(precision_settings(), PrecisionSettings());
}

// The emulated GPU rounds as the compute type of the cuBLAS call says, so this needs no real one.
TEST_P(Tf32, RoundsGpuProductsAndTheirGradientsOnlyWhereAllowed) {
  Cases cases;
  const Tensor a = random({128, 64}, cases).requires_grad_();
  const Tensor b = random({64, 128}, cases);
  const Tensor seed = random({128, 128}, cases);
  for (const bool allowed : {false, true}) {
    const Tensor out = [&] {
      const Tf32Guard guard(allowed);
      return matmul(a, b);
    }();
    const Tf32Guard opposite(!allowed);
    const Tensor derivative = grad(out, a, {.seeds = {seed}});
    const bool is_rounded = allowed && device().is_cuda();
    for (const auto& [actual, expected] :
         {std::pair(out, product(Array(a), Array(b))),
          std::pair(derivative, product(Array(seed), transposed(Array(b))))}) {
      EXPECT_TRUE(is_close(actual, expected, allowed ? 2e-3 : 1e-5));
      EXPECT_EQ(bool(is_close(actual, expected, 1e-5)), !is_rounded);
    }
  }
}

}  // namespace
}  // namespace gnn::test
