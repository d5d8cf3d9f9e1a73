#pragma once

// The one way to start a kernel, and what kernels share. Under g++, the tests' emulated device
// supplies CUDA's keywords and emulator::launch.

#include "gnn/internal/backend/grid.h"
#include "gnn/internal/backend/scalars.h"
#include "gnn/internal/backend/stream.h"

#ifdef __CUDACC__
#include "gnn/internal/backend/cuda_status.h"
#define GNN_UNROLL _Pragma("unroll")
#define GNN_NO_UNROLL _Pragma("unroll 1")
#else
#define GNN_UNROLL
#define GNN_NO_UNROLL
#endif

namespace gnn::detail {

inline constexpr int kBlockThreads = 256;
inline constexpr int kWarpLanes = 32;

/// Starts at least `threads` threads, in whole blocks, on the current stream. The grid is repeated
/// `layers` times (at most 65,535), told apart by blockIdx.y.
template <class... Parameters, class... Arguments>
void launch_layers(void (*kernel)(Parameters...), int64_t threads, int layers,
                   const Arguments&... arguments) {
  if (threads == 0 || layers == 0) return;
  const dim3 grid(checked_blocks(ceil_div(threads, kBlockThreads)), layers);
#ifdef __CUDACC__
  kernel<<<grid, kBlockThreads, 0, static_cast<cudaStream_t>(current_stream())>>>(arguments...);
  check_cuda(cudaGetLastError(), "kernel launch");
#else
  emulator::launch(kernel, grid, kBlockThreads, current_stream(), arguments...);
#endif
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), int64_t threads, const Arguments&... arguments) {
  launch_layers(kernel, threads, 1, arguments...);
}

/// The most shared memory that a block may ask for on the current GPU.
inline int shared_memory_limit() {
#ifdef __CUDACC__
  int device = 0, bytes = 0;
  check_cuda(cudaGetDevice(&device), "cudaGetDevice");
  check_cuda(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
             "cudaDeviceGetAttribute");
  return bytes;
#else
  return emulator::kSharedBytes;
#endif
}

/// Starts `blocks` blocks, each with `bytes` of shared memory at block_memory(). The kernel must
/// declare no other.
template <class Argument>
void launch_with_memory(void (*kernel)(Argument), int64_t blocks, int bytes,
                        const Argument& argument) {
#ifdef __CUDACC__
  // Always the limit, so that no thread lowers it under another's launch.
  check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  shared_memory_limit()),
             "cudaFuncSetAttribute");
  kernel<<<checked_blocks(blocks), kBlockThreads, bytes,
           static_cast<cudaStream_t>(current_stream())>>>(argument);
  check_cuda(cudaGetLastError(), "kernel launch");
#else
  emulator::require(bytes <= emulator::kSharedBytes, "a block asks for too much shared memory");
  launch(kernel, blocks * kBlockThreads, argument);
#endif
}

__device__ __forceinline__ void* block_memory() {
#ifdef __CUDACC__
  extern __shared__ __align__(128) char dynamic_bytes[];
#else
  __shared__ __align__(128) char dynamic_bytes[emulator::kSharedBytes];
#endif
  return dynamic_bytes;
}

__device__ __forceinline__ int64_t thread_index() {
  return int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
}

template <class Body>
__global__ void each_kernel(int64_t count, Body body) {
  if (thread_index() < count) body(thread_index());
}

/// Calls body(i) in one thread for each i below `count`.
template <class Body>
void launch_each(int64_t count, const Body& body) {
  launch(each_kernel<Body>, count, count, body);
}

/// The fewest lanes, a power of two up to a warp, that give each of `items` its own.
inline int lanes_for(int64_t items) {
  int lanes = 1;
  while (lanes < kWarpLanes && lanes < items) lanes *= 2;
  return lanes;
}

/// Joins `value` over each aligned group of `lanes` lanes. The whole warp must call it.
template <class T, class Join>
__device__ __forceinline__ T warp_reduce(T value, int lanes, Join join) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value = join(value, __shfl_xor_sync(0xffffffffU, value, distance));
  }
  return value;
}

/// N neighbouring elements, aligned so that they move in loads of up to 16 bytes.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T at[N];
};

template <class To, int N, class From>
__device__ __forceinline__ Pack<To, N> convert_pack(const Pack<From, N>& from) {
  Pack<To, N> to;
  GNN_UNROLL
  for (int i = 0; i < N; ++i) to.at[i] = convert<To>(from.at[i]);
  return to;
}

template <class To, int N, class From>
__device__ __forceinline__ Pack<To, N> load_pack(const From* from) {
  const Pack<From, N> stored = *reinterpret_cast<const Pack<From, N>*>(from);
  return convert_pack<To>(stored);
}

template <class To, class From, int N>
__device__ __forceinline__ void store_pack(To* to, const Pack<From, N>& values) {
  *reinterpret_cast<Pack<To, N>*>(to) = convert_pack<To>(values);
}

/// The same for a floating type that is known only at run time.
template <int N>
__device__ __forceinline__ Pack<float, N> load_pack_as(const void* data, DType dtype, int64_t i) {
  if (dtype == DType::Float16) return load_pack<float, N>(static_cast<const Half*>(data) + i);
  if (dtype == DType::BFloat16) return load_pack<float, N>(static_cast<const BFloat16*>(data) + i);
  return load_pack<float, N>(static_cast<const float*>(data) + i);
}

template <int N>
__device__ __forceinline__ void store_pack_as(void* data, DType dtype, int64_t i,
                                              const Pack<float, N>& values) {
  if (dtype == DType::Float16) return store_pack(static_cast<Half*>(data) + i, values);
  if (dtype == DType::BFloat16) return store_pack(static_cast<BFloat16*>(data) + i, values);
  store_pack(static_cast<float*>(data) + i, values);
}

/// Calls `body.operator()<N>()` with the widest pack of T, up to 16 bytes, that divides rows of
/// `width` elements and to which all the `arrays` are aligned.
template <class T, int N = 16 / sizeof(T), class Body, class... Arrays>
void with_widest_pack(int64_t width, const Body& body, const Arrays*... arrays) {
  if constexpr (N > 1) {
    const uintptr_t addresses = (reinterpret_cast<uintptr_t>(arrays) | ...);
    if (width % N != 0 || addresses % (N * sizeof(T)) != 0) {
      return with_widest_pack<T, N / 2>(width, body, arrays...);
    }
  }
  body.template operator()<N>();
}

}  // namespace gnn::detail
