#include <gnn/gnn.h>

#include <cmath>
#include <future>

#include "gnn/internal/ops/epilogue.h"
#include "gnn/internal/ops/in_place.h"
#include "tests/sparse/entries.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Epilogues);

int64_t kernels_run_by(const std::function<void()>& work) {
  const ProfileGuard profile;
  work();
  int64_t count = 0;
  for (const ProfileRow& row : profile.rows()) count += row.calls;
  return count;
}

// in: x, a square weight, a bias and an addend. Named results cannot be overwritten, or fused.
Tensor chain(const std::function<Tensor(const Tensors&)>& product, const Tensors& in, bool fused) {
  manual_seed(3);
  if (fused) {
    const EpilogueGuard guard;
    Tensor h = add_into(product(in), in[3]);
    h = add_into(std::move(h), in[2]);
    return linear(dropout(relu(std::move(h)), 0.3), in[1]);
  }
  const Tensor summed = product(in) + in[3], biased = summed + in[2], active = relu(biased);
  return linear(dropout(active, 0.3), in[1]);
}

TEST_P(Epilogues, GiveTheBitsOfTheSeparateOps) {
  constexpr int64_t kRows = 37;
  Cases cases;
  const SparsePattern pattern = Entries(kRows, kRows, 2300, cases).pattern(device());
  const SparseMatrix matrix(pattern, random({2300}, cases, -0.1, 0.1));
  const Op products[] = {[](const Tensors& in) { return matmul(in[0], in[1]); },
                         [&](const Tensors& in) { return matmul(matrix, in[0]); }};
  for (const int64_t width : {1, 7, 16, 41, 264}) {
    const Tensors inputs = {random({kRows, width}, cases), random({width, width}, cases),
                            random({width}, cases), random({kRows, width}, cases)};
    for (const Op& product : products) {
      const auto results = [&](bool fused) {
        return result_and_gradients([&](auto& in) { return chain(product, in, fused); }, inputs);
      };
      const Tensors fused = results(true), plain = results(false);
      for (size_t i = 0; i < plain.size(); ++i) {
        EXPECT_TRUE(is_close(fused[i], Array(plain[i]), 0)) << width << ", result " << i;
      }
    }
  }
}

TEST_P(Epilogues, JoinTheAggregationOfAUsersModel) {
  if (dtype() == DType::Float64) GTEST_SKIP() << "float64 has no epilogues";
  Cases cases;
  const EdgeIndex edges(Entries(20, 20, 90, cases).pattern(device()));
  const Tensor x = random({20, 8}, cases);
  GCNConv conv(8, 4);
  conv.to(device());
  conv.to(dtype());
  const auto forward = [&] {
    const EpilogueGuard guard;
    const Tensor h = dropout(relu(conv(x, edges)), 0.5);
  };
  forward();
  EXPECT_EQ(kernels_run_by(forward), 2);
}

TEST_P(Epilogues, KeepANaNThroughTheReLU) {
  const EpilogueGuard guard;
  const Tensor x = floats({NAN, 1, -1, 1}).reshape({2, 2});
  const std::vector<float> out = relu(matmul(x, floats({1, 0, 0, 1}).reshape({2, 2}))).to_vector();
  EXPECT_TRUE(std::isnan(out[0]) && std::isnan(out[1]));
  EXPECT_EQ(out[2], 0);
}

TEST_P(Epilogues, ReadInputsAsTheyWereAndServeOtherThreads) {
  const EpilogueGuard guard;
  Tensor x = floats({1, 2}).reshape({1, 2});
  const Tensor weight = floats({1, 1}).reshape({2, 1});
  const Tensor before = matmul(x, weight);
  x.fill_(5);
  EXPECT_TRUE(has_values(before, {3}));
  const Tensor after = matmul(x, weight);
  EXPECT_EQ(std::async(std::launch::async, [&] { return after.item(); }).get(), 10);
  const Tensor again = matmul(x, weight);
  std::async(std::launch::async, [&] { x.fill_(7); }).get();
  EXPECT_TRUE(has_values(again, {10}));
}

TEST(EpiloguesOnTheCpu, DoNotWaitOnMemoryThatTheUserHolds) {
  const EpilogueGuard guard;
  float values[] = {1, 2};
  const Tensor out = matmul(from_blob(values, {1, 2}, DType::Float32), ones({2, 1}));
  values[0] = 100;
  EXPECT_TRUE(has_values(out, {3}));
}

TEST(EpiloguesOnTheCpu, NeverShowTheResultOfAKernelThatFailed) {
  const EpilogueGuard guard;
  Tensor out = empty({2});
  detail::produce(out, 2, {},
                  [](const Tensor&, detail::EpilogueSteps&) { throw OutOfMemory("no room"); });
  EXPECT_THROW(ones({1}), OutOfMemory);
  EXPECT_THROW(out.to_vector(), OutOfMemory);
  EXPECT_THROW(relu(std::move(out)).to_vector(), OutOfMemory);
}

TEST_P(Epilogues, SumColumnsOverManyBlocksAgainAndAgain) {
  Cases cases;
  for (const Shape& shape : {Shape{3000, 7}, Shape{300, 132}, Shape{2, 1030}, Shape{3000, 7}}) {
    const Array x(random(shape, cases, 0, 1));
    Array expected({shape[1]});
    for (int64_t i = 0; i < x.size(); ++i) expected[i % shape[1]] += x[i];
    EXPECT_TRUE(is_close(sum(make(x), 0), expected));
  }
}

}  // namespace
}  // namespace gnn::test
