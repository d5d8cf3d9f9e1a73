#pragma once

// Included ahead of each .cu file when g++ compiles it: CUDA's keywords and built-ins, as far as
// our kernels use them.

#include <cstdint>
#include <cstring>
#include <functional>

#define __global__
#define __device__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__

struct dim3 {
  unsigned x, y;
  constexpr explicit dim3(unsigned x_size = 1, unsigned y_size = 1) : x(x_size), y(y_size) {}
};

// One kernel runs at a time, and one of its threads.
extern dim3 threadIdx;
extern dim3 blockIdx;

namespace emulator {

/// Runs `kernel` once for each thread of the grid, or records that if `stream` is being captured.
void launch(dim3 grid, unsigned block_threads, void* stream, std::function<void()> kernel);

/// Waits for the whole warp, and returns what lane (own ^ lane_mask) handed in.
uint64_t exchange_in_warp(unsigned members, uint64_t value, int lane_mask);

}  // namespace emulator

template <class T>
T __shfl_xor_sync(unsigned members, T value, int lane_mask) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = emulator::exchange_in_warp(members, bits, lane_mask);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

inline int atomicMin(int* address, int value) {
  const int old = *address;
  if (value < old) *address = value;
  return old;
}
