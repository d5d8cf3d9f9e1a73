#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/matmul.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "gnn/internal/core/tensor_impl.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Matmul);

Tensor multiplied(const Tensors& in) { return matmul(in[0], in[1]); }
Array multiplied_in_double(const Arrays& in) { return product(in[0], in[1]); }

Array affine(const Arrays& in) {
  Array out = product(in[0], transposed(in[1]));
  for (int64_t i = 0; i < out.size(); ++i) out[i] += in[2][i % out.width()];
  return out;
}

TEST_P(Matmul, ReadsEveryLayout) {
  Cases cases;
  const auto laid_out = [&](int64_t rows, int64_t columns) {
    switch (cases.integer(0, 3)) {
      case 0: return random({rows, columns}, cases);
      case 1: return random({columns, rows}, cases).t();
      case 2: return random({rows, columns + 3}, cases).slice(1, 1, columns + 1);
      default: return random({rows, 2 * columns}, cases).slice(1, 0, 2 * columns, 2);
    }
  };
  for (int round = 0; round < 30; ++round) {
    const int64_t depth = cases.integer(0, 5);
    const Tensor a = laid_out(cases.integer(0, 5), depth);
    EXPECT_TRUE(agrees(multiplied, multiplied_in_double, {a, laid_out(depth, cases.integer(0, 5))}))
        << round;
  }
}

TEST_P(Matmul, CrossesBlocksInEveryDirection) {
  Cases cases;
  const Threads threads(3);
  for (const auto& [m, k, n] : {std::tuple(1100, 20, 30), std::tuple(20, 1700, 17),
                                std::tuple(40, 30, 600), std::tuple(2, 600, 520)}) {
    EXPECT_TRUE(agrees([](auto& in) { return linear(in[0], in[1], in[2]); }, affine,
                       {random({m, k}, cases), random({n, k}, cases), random({n}, cases)},
                       {.order = 0}));
  }
}

// Whole blocks take a CPU's own bf16 products.
TEST_P(Matmul, CrossesWholeBlocksInEveryLayout) {
  Cases cases;
  const Threads threads(3);
  for (const auto& [m, k, n] : {std::tuple(520, 530, 3), std::tuple(5, 1600, 4)}) {
    const Tensor a = random({m, k}, cases), b = random({k, n}, cases);
    const Array expected = product(Array(a), Array(b));
    for (const Tensor& left : {a, a.t().contiguous().t()}) {
      for (const Tensor& right : {b, b.t().contiguous().t()})
        EXPECT_TRUE(is_close(matmul(left, right), expected));
    }
    EXPECT_TRUE(is_close(matmul(stack({-a, a}), stack({b, b}))[1], expected));
  }
}

TEST_P(Matmul, FillsEveryEdgeOfATileWithTheSameBitsAtAnyThreadCount) {
  Cases cases;
  for (int round = 0; round < 12; ++round) {
    const int64_t m = cases.integer(1, round == 0 ? 800 : 40),
                  n = cases.integer(1, round < 4 ? 300 : 70);
    const int64_t k = round % 3 == 1 ? 1100 : cases.integer(1, 70);
    const Tensor a = round % 2 == 0 ? random({m, k}, cases) : random({k, m}, cases).t();
    const Tensor b = round % 4 < 2 ? random({k, n}, cases) : random({n, k}, cases).t();
    const auto on_threads = [&](int count) {
      const Threads threads(count);
      return matmul(a, b);
    };
    EXPECT_TRUE(is_close(on_threads(3), product(Array(a), Array(b)))) << round;
    EXPECT_TRUE(has_same_bits(on_threads(3), on_threads(1))) << round;
  }
}

// As from_dlpack gives sliding windows: each begins where the last block of the one before does.
TEST_P(Matmul, ReadsABatchOfOverlappingMatrices) {
  Cases cases;
  const Tensor a = random({2, 3, 300}, cases);
  const Tensor windows = detail::restride(random({556, 4}, cases), {2, 300, 4}, {1024, 4, 1});
  const Tensor out = matmul(a, windows);
  for (const int item : {0, 1}) {
    EXPECT_TRUE(is_close(out[item], product(Array(a[item]), Array(windows[item]))));
  }
}

TEST_P(Matmul, LinearHasGradients) {
  Cases cases;
  EXPECT_TRUE(agrees([](auto& in) { return linear(in[0], in[1], in[2]); }, affine,
                     {random({6, 5}, cases), random({3, 5}, cases), random({3}, cases)}));
}

TEST_P(Matmul, BroadcastsBatchesAndVectors) {
  Cases cases;
  const auto batched = [](const Arrays& in) {
    Array out({2, 3, 4, 2});
    for (int i = 0; i < 48; ++i) {
      for (int k = 0; k < 5; ++k) {
        out[i] += in[0][(i / 24 * 4 + i / 2 % 4) * 5 + k] * in[1][(i / 8 % 3 * 5 + k) * 2 + i % 2];
      }
    }
    return out;
  };
  EXPECT_TRUE(agrees(multiplied, batched, {random({2, 1, 4, 5}, cases), random({3, 5, 2}, cases)},
                     {.roundings = 2}));
  const Tensor matrix = floats({1, 2, 3, 4}).reshape({2, 2});
  EXPECT_TRUE(is_close(matmul(matrix, floats({1, 1})), Array({2}, {3, 7})));
  EXPECT_TRUE(is_close(matmul(floats({1, 1}), matrix), Array({2}, {4, 6})));
  EXPECT_TRUE(is_close(matmul(floats({1, 2}), floats({3, 4})), Array({}, {11})));
}

TEST_P(Matmul, SumsInFp32) {
  EXPECT_TRUE(has_values(
      matmul(ones({1, 4096}, dtype(), device()), ones({4096, 1}, dtype(), device())), {4096}));
}

TEST_P(Matmul, CastsOnlyUnderAutocast) {
  const Tensor wide = ones({2, 2}, DType::Float32, device());
  EXPECT_REFUSED(matmul(wide, wide.slice(0, 0, 1)), "matmul", "[2, 2]", "[1, 2]");
  EXPECT_REFUSED(linear(wide, wide.to(DType::Float16)), "linear", "float32", "float16", "autocast");
  if (!is_half(dtype())) return;
  const AutocastGuard autocast(dtype());
  EXPECT_EQ(linear(wide, wide, wide[0]).dtype(), dtype());
  EXPECT_REFUSED(matmul(wide, wide.to(DType::Int64)), "matmul", "int64");
}

TEST(CpuProducts, LetSignalHandlersRunOnlyOnTheThreadsStack) {
  static std::atomic<intptr_t> stack, farthest;
  stack = reinterpret_cast<intptr_t>(__builtin_frame_address(0));
  farthest = 0;
  const auto previous = std::signal(SIGUSR1, [](int) {
    const auto frame = reinterpret_cast<intptr_t>(__builtin_frame_address(0));
    farthest = std::max<intptr_t>(farthest, std::abs(frame - stack));
  });
  const Threads one(1);
  const Tensor square = Cases().array({512, 512}).to_tensor();
  std::atomic<bool> done = false;
  std::thread sender([&, target = pthread_self()] {
    for (int i = 0; i < 100; ++i) {
      std::this_thread::sleep_for(std::chrono::microseconds(300));
      pthread_kill(target, SIGUSR1);
    }
    done = true;
  });
  while (!done) matmul(square, square.t());
  sender.join();
  std::signal(SIGUSR1, previous);
  EXPECT_GT(farthest, 0);
  EXPECT_LT(farthest, 1 << 20);
}

}  // namespace
}  // namespace gnn::test
