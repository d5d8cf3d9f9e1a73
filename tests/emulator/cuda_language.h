#pragma once

// Included ahead of each .cu file when g++ compiles it: CUDA's keywords and built-ins, as far as
// our kernels use them.

#include <cstdint>
#include <cstring>
#include <utility>

#include "tests/emulator/task.h"

#define __global__
#define __device__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
// One block runs at a time, so it finds there what another block left.
#define __shared__ thread_local

// One thread runs at a time, until it ends or waits for others.
extern dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {

/// Hopper's limit for a block.
inline constexpr int kSharedBytes = 227 << 10;

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, unsigned block_threads, void* stream,
            const Arguments&... arguments) {
  const auto closure = [=] { kernel(arguments...); };
  Task task = Task::of(closure);
  task.kernel = reinterpret_cast<const void*>(kernel);
  task.grid = grid;
  task.block_threads = block_threads;
  enqueue(stream, task, &closure);
}

/// Waits for the lanes in `members`, and returns what each of the 32 handed in. A lane that took no
/// part hands in all ones, which is NaN or -1.
const uint64_t* exchange_in_warp(unsigned members, uint64_t value);
void wait_for_block();

inline int own_lane() { return static_cast<int>(threadIdx.x % 32); }

template <class T>
T value_of_lane(unsigned members, T value, int lane) {
  static_assert(sizeof(T) <= sizeof(uint64_t));
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  std::memcpy(&value, exchange_in_warp(members, bits) + lane, sizeof value);
  return value;
}

}  // namespace emulator

inline void __syncthreads() { emulator::wait_for_block(); }
inline void __syncwarp(unsigned members = ~0U) { emulator::exchange_in_warp(members, 0); }
inline void __threadfence() {}

template <class T>
T __shfl_sync(unsigned members, T value, int lane, int width = 32) {
  return emulator::value_of_lane(members, value,
                                 (emulator::own_lane() & -width) | (lane & (width - 1)));
}

template <class T>
T __shfl_xor_sync(unsigned members, T value, int lane_mask) {
  return emulator::value_of_lane(members, value, emulator::own_lane() ^ lane_mask);
}

template <class T>
T __shfl_down_sync(unsigned members, T value, unsigned distance, int width = 32) {
  const int own = emulator::own_lane(), other = own + static_cast<int>(distance);
  return emulator::value_of_lane(members, value, other / width == own / width ? other : own);
}

template <class T>
T __shfl_up_sync(unsigned members, T value, unsigned distance, int width = 32) {
  const int own = emulator::own_lane(), other = own - static_cast<int>(distance);
  return emulator::value_of_lane(members, value, other >= (own & -width) ? other : own);
}

inline unsigned __ballot_sync(unsigned members, int predicate) {
  const uint64_t* votes = emulator::exchange_in_warp(members, predicate != 0 ? 1 : 0);
  unsigned ballot = 0;
  for (int lane = 0; lane < 32; ++lane) ballot |= votes[lane] == 1 ? 1U << lane : 0;
  return ballot;
}

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }

template <class T>
T __ldg(const T* address) {
  return *address;
}

template <class T>
T __ldcg(const T* address) {
  return *address;
}

template <class T>
T atomicExch(T* address, std::type_identity_t<T> value) {
  return std::exchange(*address, value);
}

template <class T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  return std::exchange(*address, *address + value);
}

template <class T>
T atomicMin(T* address, std::type_identity_t<T> value) {
  return std::exchange(*address, value < *address ? value : *address);
}

template <class T>
T atomicMax(T* address, std::type_identity_t<T> value) {
  return std::exchange(*address, value > *address ? value : *address);
}

template <class T>
T atomicOr(T* address, std::type_identity_t<T> value) {
  return std::exchange(*address, *address | value);
}

template <class T>
T atomicCAS(T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return std::exchange(*address, *address == expected ? value : *address);
}

inline unsigned atomicInc(unsigned* address, unsigned last) {
  return std::exchange(*address, *address >= last ? 0 : *address + 1);
}
