#include <gnn/core/guards.h>
#include <gnn/core/memory.h>
#include <gnn/core/runtime.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>

#include <cmath>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Views);
GNN_SUITE_ON_ALL_DEVICES(Memory);

TEST(Tensor, TakesItsTypeFromLiterals) {
  EXPECT_EQ(tensor({0.5, 2.0}).dtype(), DType::Float32);
  EXPECT_EQ(tensor({true, false}).dtype(), DType::Bool);
  const Tensor matrix = tensor({{0, 1, 2}, {3, 4, 5}});
  EXPECT_EQ(matrix.dtype(), DType::Int64);
  EXPECT_EQ(matrix.shape(), (Shape{2, 3}));
  EXPECT_EQ(matrix[1][-1].item<int64_t>(), 5);
}

TEST(Tensor, RefusesBadShapesAndUses) {
  EXPECT_REFUSED(empty({2, -1}), "negative");
  EXPECT_REFUSED(empty({int64_t{1} << 40, int64_t{1} << 40}), "2^63");
  EXPECT_REFUSED(empty(Shape(9, 1)), "8 dimensions");
  EXPECT_REFUSED(tensor(std::vector<float>(3), {2, 2}), "3 values", "[2, 2]");
  EXPECT_REFUSED(zeros({2, 3}).reshape({4, -1}), "reshape", "[2, 3]", "[4, -1]");
  EXPECT_REFUSED(zeros({2, 3}).size(2), "[-2, 1]");
  EXPECT_REFUSED(zeros({2, 3})[2], "select", "index 2");
  EXPECT_REFUSED(zeros({2}).item(), "not one number");
  EXPECT_REFUSED(zeros({2}).data<int64_t>(), "float32", "int64");
  EXPECT_REFUSED(Tensor().shape(), "undefined");
  EXPECT_REFUSED(zeros({1}).expand({3}).fill_(1), "expanded");
}

TEST(Tensor, ViewsTheCallersBuffer) {
  float buffer[] = {1, 2, 3, 4};
  Tensor view = from_blob(buffer, {2, 2}, DType::Float32);
  buffer[3] = 9;
  view[0].fill_(7);
  EXPECT_TRUE(has_values(view, {7, 7, 3, 9}));
  EXPECT_EQ(buffer[1], 7);
}

TEST(Devices, AreParsedInAnyCase) {
  EXPECT_EQ(parse_device("CPU"), Device::cpu());
  EXPECT_EQ(parse_device("Auto"), default_device());
  EXPECT_REFUSED(parse_device("tpu"), "'tpu'", "cpu, cuda");
  EXPECT_REFUSED(parse_device("cuda:1x"), "'cuda:1x'");
  EXPECT_REFUSED(parse_device("cuda:99"), "cuda");
}

TEST_P(Views, ShareElements) {
  const Tensor x = floats({0, 1, 2, 3, 4, 5}).reshape({2, 3});
  EXPECT_TRUE(has_values(x.t(), {0, 3, 1, 4, 2, 5}));
  EXPECT_TRUE(has_values(x.slice(1, -3, 99, 2), {0, 2, 3, 5}));
  EXPECT_TRUE(has_values(x[1].unsqueeze(0).expand({2, 3}), {3, 4, 5, 3, 4, 5}));
  x.select(1, 1).copy_(floats({8, 9}));
  EXPECT_TRUE(has_values(x, {0, 8, 2, 3, 9, 5}));
}

TEST_P(Views, CopyBetweenOverlappingParts) {
  Tensor x = floats({1, 2, 3, 4}).reshape({2, 2});
  x.copy_(x.t());
  EXPECT_TRUE(has_values(x, {1, 3, 2, 4}));
}

TEST_P(Views, HaveGradients) {
  Cases cases;
  const auto op = [](const Tensors& in) {
    const Tensor part = in[0].transpose(0, 2).slice(0, 1, 5, 2).select(1, 2).reshape({4});
    return cat({part * part, in[1].expand({3})});
  };
  const auto reference = [](const Arrays& in) {
    Array out({7});
    for (int i = 0; i < 4; ++i) out[i] = std::pow(in[0][i % 2 * 15 + 2 * 5 + 1 + i / 2 * 2], 2);
    for (int i = 4; i < 7; ++i) out[i] = in[1][0];
    return out;
  };
  EXPECT_TRUE(agrees(op, reference, {random({2, 3, 5}, cases), random({1}, cases)}));
}

TEST_P(Views, JoinAlongAnyDimension) {
  const Tensor x = floats({1, 2, 3, 4}).reshape({2, 2});
  EXPECT_TRUE(has_values(cat({x, x.slice(1, 0, 0), x.slice(1, 0, 1)}, -1), {1, 2, 1, 3, 4, 3}));
  EXPECT_TRUE(has_values(stack({x[0], x[1]}, 1), {1, 3, 2, 4}));
  EXPECT_REFUSED(cat({x, x[0]}), "cat", "[2, 2]", "[2]");
  EXPECT_REFUSED(cat({x[0], indices({1})}), "cat", "int64");
}

// Each half value survives a round trip, and each midpoint goes to the even neighbour.
TEST_P(Memory, HalfTypesRoundToNearestEven) {
  for (const auto& [type, fraction_bits, lowest_exponent, infinity] :
       {std::tuple(DType::Float16, 10, -14, 0x7c00),
        std::tuple(DType::BFloat16, 7, -126, 0x7f80)}) {
    const auto decode = [bits = fraction_bits, lowest = lowest_exponent](int code) {
      const int exponent = code >> bits;
      const int fraction = code % (1 << bits) + (exponent > 0 ? 1 << bits : 0);
      return std::ldexp(fraction, std::max(exponent, 1) - 1 + lowest - bits);
    };
    std::vector<float> given = {INFINITY, -INFINITY, NAN};
    std::vector<double> expected = {INFINITY, -INFINITY, NAN};
    for (int code = 0; code < infinity; ++code) {
      const double next = code + 1 < infinity ? decode(code + 1) : INFINITY;
      const auto middle = static_cast<float>((decode(code) + decode(code + 1)) / 2);
      given.insert(given.end(),
                   {static_cast<float>(-decode(code)), middle, std::nextafter(middle, INFINITY)});
      expected.insert(expected.end(), {-decode(code), code % 2 == 0 ? decode(code) : next, next});
    }
    const Tensor wide = tensor(given).to(device());
    EXPECT_TRUE(has_values(wide.to(type).to(DType::Float32), expected));
    const Tensor strided = stack({wide, wide}, 1).select(1, 0);
    EXPECT_TRUE(has_values(strided.to(type), expected));
  }
}

TEST_P(Memory, CountsAndReusesBlocks) {
  const int64_t before = memory_stats(device()).allocated_bytes;
  reset_peak_memory(device());
  empty({1000}, DType::Float32, device());
  const MemoryStats once = memory_stats(device());
  EXPECT_EQ(once.allocated_bytes, before);
  EXPECT_EQ(once.peak_bytes, before + 4000);
  empty({990}, DType::Float32, device());
  EXPECT_EQ(memory_stats(device()).system_allocations, once.system_allocations);
  empty_cache(device());
  EXPECT_LT(memory_stats(device()).reserved_bytes, once.reserved_bytes);
}

TEST_P(Memory, RunningOutIsAnExceptionThatCanBeSurvived) {
  EXPECT_THROW(empty({int64_t{1} << 50}, DType::Float32, device()), OutOfMemory);
  EXPECT_TRUE(has_values(ones({2}, DType::Float32, device()), {1, 1}));
}

TEST_P(Memory, OfAnEmulatedGpuIsClosedToTheHost) {
  if (!device().is_cuda() || device_name(device()) != "emulated GPU") {
    GTEST_SKIP() << "not emulated";
  }
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Tensor x = ones({1}, DType::Float32, device());
  EXPECT_DEATH(std::printf("%f", *x.data<float>()), "");
}

}  // namespace
}  // namespace gnn::test
