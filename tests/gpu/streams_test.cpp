#include <dlpack/dlpack.h>
#include <gnn/core/guards.h>
#include <gnn/core/memory.h>
#include <gnn/io/dlpack.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>

#include <future>
#include <random>

#include "gnn/internal/core/derived_cache.h"
#include "tests/gpu/support.h"
#include "train/src/capture/captured_graph.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_A_GPU(Streams);

TEST_P(Streams, KeepEachUploadWhileTheStagingRingTurns) {
  std::mt19937 random(1);
  std::vector<std::pair<Tensor, Tensor>> copies;
  for (int64_t bytes = 0; bytes < (40 << 20);) {
    const int64_t count = 1 + static_cast<int64_t>(random() % (1 << random() % 20));
    const Tensor values = arange(count) + bytes;
    Tensor source = values.clone();
    copies.emplace_back(source.to(device()), values);
    source.fill_(-1);
    bytes += 8 * count;
  }
  for (const auto& [copy, values] : copies) {
    const Tensor back = copy.to(Device::cpu());
    ASSERT_EQ(std::memcmp(back.raw_data(), values.raw_data(), 8 * values.numel()), 0);
  }
}

TEST_P(Streams, SeeWhatAnotherStreamUploaded) {
  const Tensor x = floats({1, 2, 3});
  const OwnStream other;
  const StreamGuard on_other(other);
  EXPECT_TRUE(has_values(x * 2, {2, 4, 6}));
}

// In these three, a later op launches the product, after the point by which it had to be queued.
TEST_P(Streams, KeepTheCallersOrderWhileAProductIsHeldBack) {
  const OwnStream other;
  const Tensor x = full({1, 1}, 3, dtype(), device());
  const EpilogueGuard epilogues;
  const Tensor product = matmul(x, x);
  detail::gpu_runtime().order_streams(nullptr, other);
  const Tensor later = x + 1;
  const StreamGuard on_other(other);
  EXPECT_EQ(product.item(), 9);
}

double read_on_another_thread(const Tensor& x) {
  const auto read = [&] {
    const OwnStream other;
    const StreamGuard on_other(other);
    return x.item();
  };
  return std::async(std::launch::async, read).get();
}

TEST_P(Streams, EndAHeldBackProductInSynchronize) {
  const Tensor x = full({1, 1}, 5, dtype(), device());
  const EpilogueGuard epilogues;
  const Tensor product = matmul(x, x);
  synchronize(device());
  const Tensor later = x + 1;
  EXPECT_EQ(read_on_another_thread(product), 25);
}

TEST_P(Streams, SeeADerivedFormWhoseProductWasHeldBack) {
  const Tensor x = full({1, 1}, 7, dtype(), device());
  const detail::DerivedCache cache;
  const auto form = [&] { return *cache.get<Tensor>("x", device(), [&] { return matmul(x, x); }); };
  const EpilogueGuard epilogues;
  form();
  const auto find = [&] {
    const OwnStream other;
    const StreamGuard on_other(other);
    return form();
  };
  const Tensor found = std::async(std::launch::async, find).get();
  const Tensor later = x + 1;
  EXPECT_EQ(read_on_another_thread(found), 49);
}

TEST_P(Streams, SeeATensorThatDlpackHandsOver) {
  const OwnStream consumer;
  for (const std::optional<void*> stream : {std::optional<void*>(consumer), {}}) {
    DLManagedTensor* managed = to_dlpack(floats({1, 2, 3}) * 7, stream);
    const StreamGuard on_consumer(consumer);
    EXPECT_TRUE(has_values(from_dlpack(managed), {7, 14, 21}));
  }
}

TEST_P(Streams, FinishWithAnExportedTensorBeforeItsMemoryIsReused) {
  const OwnStream consumer;
  DLManagedTensor* managed = to_dlpack(full({1000}, 7, dtype(), device()), consumer);
  Tensor copy;
  {
    const StreamGuard on_consumer(consumer);
    copy = from_dlpack(managed).clone();
  }
  EXPECT_EQ(full({1000}, 1, dtype(), device())[0].item(), 1);
  const StreamGuard on_consumer(consumer);
  EXPECT_EQ(copy[0].item(), 7);
}

TEST_P(Streams, RefuseWorkDuringTheProgramsOwnCapture) {
  const OwnStream stream;
  const StreamGuard guard(stream);
  const Tensor x = floats({1, 2, 3});
  detail::gpu_runtime().begin_capture(stream);
  EXPECT_REFUSED(x * 2, "StreamGuard", "is being captured");
  EXPECT_REFUSED(x.to_vector(), "is being captured");
  detail::gpu_runtime().destroy_graph(detail::gpu_runtime().end_capture(stream));
  EXPECT_TRUE(has_values(x * 2, {2, 4, 6}));
}

TEST_P(Streams, HoldACapturedStepsMemoryOnceAndCountIt) {
  constexpr int64_t kBytes = 4 << 20;
  Tensor out = zeros({1}, dtype(), device());
  const auto step = [&] { out.copy_(full({kBytes / 4}, 3, dtype(), device())[0]); };
  empty_cache(device());
  const MemoryStats before = memory_stats(device());
  step();
  {
    detail::CapturedGraph graph(device(), step);
    reset_peak_memory(device());
    graph.replay();
    const MemoryStats held = memory_stats(device());
    EXPECT_NEAR(held.reserved_bytes - before.reserved_bytes, kBytes, 4096);
    EXPECT_NEAR(held.peak_bytes - before.allocated_bytes, kBytes, 4096);
  }
  EXPECT_EQ(memory_stats(device()).allocated_bytes, before.allocated_bytes);
  EXPECT_EQ(out.item(), 3);
}

TEST_P(Streams, CarryWorkAndGradientsBetweenTwoGpus) {
  if (cuda_device_count() < 2) GTEST_SKIP() << "it needs two GPUs";
  const Tensor x = floats({1, 2, 3, 4}).reshape({2, 2});
  const auto squared_there = [&](const Tensors& in) {
    const Tensor moved = (in[0] * 2).to(Device::cuda(1));
    return matmul(moved, moved).to(device());
  };
  const Tensors across = result_and_gradients(squared_there, {x});
  const Tensors at_home =
      result_and_gradients([](const Tensors& in) { return matmul(in[0] * 2, in[0] * 2); }, {x});
  EXPECT_TRUE(has_values(across[0], {28, 40, 60, 88}));
  EXPECT_TRUE(is_close(across[1], Array(at_home[1])));
}

}  // namespace
}  // namespace gnn::test
