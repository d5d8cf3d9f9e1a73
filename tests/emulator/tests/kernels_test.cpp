// What the emulated device gives a kernel, and the faults of a kernel that it finds.

#include <gnn/core/memory.h>
#include <gnn/core/runtime.h>
#include <gnn/ops/arithmetic.h>

#include <numeric>

#include "tests/emulator/tests/support.h"

namespace gnn::test {
namespace {

__global__ void copy_one(const int32_t* from, int32_t* to) {
  if (threadIdx.x == 0) *to = *from;
}

int32_t read_in_a_kernel(const int32_t* from) {
  const Tensor out = gpu_integers(1);
  const detail::DeviceScope on_first_gpu(out.device());
  launch(copy_one, 1, from, address<int32_t>(out));
  return out.item<int32_t>();
}

TEST(EmulatedKernel, FaultsOnTheHostsMemory) {
  const Tensor seven = gpu_integers(1) + 7;
  EXPECT_EQ(read_in_a_kernel(address<int32_t>(seven)), 7);
  for (const int64_t count : {1, 1 << 20}) {
    EXPECT_STOPS(read_in_a_kernel(address<int32_t>(zeros({count}, DType::Int32))),
                 "a fault in .*copy_one");
  }
#ifndef __SANITIZE_ADDRESS__
  const int32_t on_the_stack = 7;
  EXPECT_STOPS(read_in_a_kernel(&on_the_stack), "a fault in .*copy_one");
#endif
}

TEST(EmulatedKernel, FaultsOnAnotherDevicesMemory) {
  EXPECT_STOPS(read_in_a_kernel(address<int32_t>(gpu_integers(1, 1))), "a fault in .*copy_one");
}

TEST(EmulatedKernel, FaultsOnMemoryThatWasFreedOrPastItsEnd) {
  const auto read_freed = [] {
    const int32_t* freed = address<int32_t>(gpu_integers(1));
    empty_cache(Device::cuda());
    read_in_a_kernel(freed);
  };
  EXPECT_STOPS(read_freed(), "a fault in .*copy_one");
  const Tensor row = gpu_integers(64);
  EXPECT_STOPS(read_in_a_kernel(address<int32_t>(row) + 64), "a fault in .*copy_one");
#ifdef __SANITIZE_ADDRESS__
  const Tensor in_a_larger_block = gpu_integers(2);
  EXPECT_STOPS(read_in_a_kernel(address<int32_t>(in_a_larger_block) + 2), "use-after-poison");
#endif
}

__global__ void take_tickets(int32_t* next, int32_t* tickets) {
  tickets[detail::thread_index()] = atomicAdd(next, 1);
}

TEST(EmulatedKernel, RunsBlocksWarpsAndLanesOutOfOrder) {
  constexpr int kThreads = 37 * kBlockThreads;
  const Tensor next = gpu_integers(1), drawn = gpu_integers(kThreads);
  launch(take_tickets, kThreads, address<int32_t>(next), address<int32_t>(drawn));
  std::vector<int32_t> tickets = drawn.to_vector<int32_t>();
  for (const int step : {kBlockThreads, 32, 1}) {
    const int group = step == 1 ? 32 : step == 32 ? kBlockThreads : kThreads;
    int overtaken = 0;
    for (int i = step; i < kThreads; i += step) {
      if (i % group != 0 && tickets[i] < tickets[i - step]) ++overtaken;
    }
    EXPECT_GT(overtaken, 0) << "at a distance of " << step;
  }
  std::ranges::sort(tickets);
  for (int i = 0; i < kThreads; ++i) ASSERT_EQ(tickets[i], i);
}

// Sums the threads' numbers in two levels: the last block to finish adds up the others' sums.
__global__ void __launch_bounds__(kBlockThreads)
    sum_of_threads(int32_t* sums, unsigned* finished, bool has_barrier) {
  __shared__ int32_t of_warps[kBlockThreads / 32];
  __shared__ bool is_last;
  auto sum = static_cast<int32_t>(detail::thread_index());
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  sum = __shfl_sync(~0U, sum, 0);
  if (threadIdx.x % 32 == 31) of_warps[threadIdx.x / 32] = sum;
  if (has_barrier) __syncthreads();
  if (threadIdx.x == 0) {
    sums[1 + blockIdx.x] = std::accumulate(std::begin(of_warps), std::end(of_warps), 0);
    __threadfence();
    is_last = atomicAdd(finished, 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) atomicAdd(sums, __ldg(sums + 1 + threadIdx.x));
}

TEST(EmulatedKernel, SumsInTwoLevelsOnlyWithItsBarrier) {
  constexpr int kBlocks = 20, kThreads = kBlocks * kBlockThreads;
  for (const bool has_barrier : {true, false}) {
    const Tensor sums = gpu_integers(1 + kBlocks), finished = gpu_integers(1);
    launch(sum_of_threads, kThreads, address<int32_t>(sums), address<unsigned>(finished),
           has_barrier);
    EXPECT_EQ(sums[0].item<int32_t>() == kThreads * (kThreads - 1) / 2, has_barrier);
  }
}

__global__ void shuffle_in_half(int32_t* out, unsigned members) {
  const auto own = static_cast<int32_t>(threadIdx.x);
  if (own % 32 < 16) out[own] = __shfl_xor_sync(members, own, own % 32 < 8 ? 1 : 16);
  __syncthreads();
}

TEST(EmulatedKernel, ShufflesOnlyAmongTheLanesOfItsMask) {
  const auto shuffled = [](unsigned members) {
    const Tensor out = gpu_integers(kBlockThreads);
    launch(shuffle_in_half, 1, address<int32_t>(out), members);
    return out.slice(0, 6, 10).to_vector<int32_t>();
  };
  EXPECT_EQ(shuffled(0xffff), (std::vector{7, 6, -1, -1}));
  EXPECT_STOPS(shuffled(~0U), "every lane in a shuffle's mask");
}

}  // namespace
}  // namespace gnn::test
