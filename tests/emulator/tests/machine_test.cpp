// The library on machines that a test cannot otherwise have: a second GPU, an old one, a dead rank.

#include <cuda_runtime_api.h>
#include <gnn/core/guards.h>
#include <gnn/core/memory.h>
#include <gnn/core/runtime.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/matmul.h>

#include "distributed/src/process_group/libraries.h"
#include "tests/emulator/driver.h"
#include "tests/emulator/tests/support.h"
#include "tests/gpu/no_peers.h"
#include "train/src/capture/captured_graph.h"

namespace gnn::test {
namespace {

/// Runs `test` in a new program, whose GPUs nothing has used.
void on_a_new_machine(const std::function<void()>& test, const char* on_stderr = "") {
  const auto run = [&] {
    test();
    std::_Exit(::testing::Test::HasFailure() ? 1 : 0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run(), ::testing::ExitedWithCode(0), on_stderr);
}

TEST(EmulatedMachine, StartsNoContextOnAGpuThatItDoesNotUse) {
  on_a_new_machine([] {
    const Tensor x = tensor({{1.0F, 2.0F}, {3.0F, 4.0F}}).to(Device::cuda(1));
    EXPECT_TRUE(has_values(matmul(x, x), {7, 10, 15, 22}));
    auto graph = std::make_unique<detail::CapturedGraph>(x.device(), [&] { matmul(x, x); });
    graph->replay();
    std::thread([&] { graph.reset(); }).join();
    empty_cache(x.device());
    EXPECT_FALSE(emulator::LockedDriver()->gpus[0].has_context);
  });
}

TEST(EmulatedMachine, LeavesTheProgramOnTheGpuThatItUses) {
  cudaSetDevice(0);
  EXPECT_TRUE(has_values(gpu_integers(1, 1) + 1, {1}));
  EXPECT_EQ(emulator::Driver::current_device, 0);
}

TEST(EmulatedMachine, UsesTheCpuAndSaysWhyIfItsGpuIsOlderThanTheBuild) {
  on_a_new_machine(
      [] {
        emulator::LockedDriver()->gpus[0].capability = 61;
        EXPECT_EQ(parse_device("auto"), Device::cpu());
        EXPECT_REFUSED(parse_device("cuda"), "GPU 0", "6.1", "CMAKE_CUDA_ARCHITECTURES=61");
        EXPECT_REFUSED(gpu_integers(1), "compute capability, 6.1");
        EXPECT_EQ(parse_device("cuda:1"), Device::cuda(1));
      },
      "using the CPU, since GPU 0 cannot be used: .* 6.1");
}

TEST(EmulatedMachine, AsksForTf32AndBf16OnlyWhereTheGpuHasThem) {
  const Tensor x = full({2, 2}, 1 + 0x1p-12, DType::Float32, Device::cuda());
  const Tensor one = full({2, 2}, 0.5, DType::Float32, Device::cuda());
  const Tf32Guard tf32(true);
  EXPECT_EQ(matmul(x, one)[0][0].item(), 1);
  emulator::LockedDriver()->gpus[0].capability = 75;
  EXPECT_EQ(matmul(x, one)[0][0].item(), 1 + 0x1p-12);
  EXPECT_REFUSED(matmul(x.to(DType::BFloat16), one.to(DType::BFloat16)).to_vector(),
                 "compute capability 8.0", "use float16");
  emulator::LockedDriver()->gpus[0].capability = 90;
}

TEST(EmulatedMachine, ReportsARankThatHasDiedAndDoesNotHang) {
  // The other rank has a GPU of its own.
  struct OnePeer : NoPeers {
    void start_all_reduce(const Tensor& uuids) override { address<int32_t>(uuids)[4] = 1; }
  } host;
  const Tensor values = gpu_integers(4);
  const auto nccl = detail::start_nccl(Device::cuda(), 0, 2, host);
  nccl->start_all_reduce(values);
  EXPECT_STOPS(cudaDeviceSynchronize(), "would never end");
  EXPECT_REFUSED(nccl->finish_all_reduces(), "NCCL", "a remote process has ended");
  cudaDeviceSynchronize();
}

TEST(EmulatedMachine, UploadsWithNoWait) {
  const Tensor values = arange(1000);
  Tensor uploaded = values.to(Device::cuda());
  synchronize(Device::cuda());
  emulator::LockedDriver()->log.emplace();
  for (int i = 0; i < 100; ++i) uploaded = values.to(Device::cuda());
  const emulator::Log log =
      std::exchange(emulator::LockedDriver()->log, {}).value_or(emulator::Log());
  EXPECT_EQ(log.launches.size(), 100);
  EXPECT_EQ(log.waits, 0);
}

TEST(EmulatedMachine, FreesEachTensorAtOnceWithTheCacheOff) {
  setenv("GNN_GPU_CACHE", "0", 1);
  on_a_new_machine([] {
    const Tensor kept = gpu_integers(3) + 1;
    EXPECT_EQ(memory_stats(kept.device()).reserved_bytes, 12);
    EXPECT_TRUE(has_values(kept, {1, 1, 1}));
  });
  unsetenv("GNN_GPU_CACHE");
}

}  // namespace
}  // namespace gnn::test
