// A thread takes eight neighbouring elements: one 16-byte load of a half type, two of fp32. Element
// types are chosen at run time, the same way by every thread.

#include "gnn/internal/backend/launch.cuh"
#include "gnn/src/ops/elementwise/map_kernel.h"

namespace gnn::detail {
namespace {

constexpr int kPerThread = 8;
template <class T>
using Values = Pack<T, kPerThread>;

template <class T>
__device__ __forceinline__ bool moves_in_packs(const MapArray& array, int64_t offset) {
  constexpr DType kOwn = std::is_same_v<T, float>    ? DType::Float32
                         : std::is_same_v<T, double> ? DType::Float64
                                                     : DType::Int64;
  const bool holds_halves = array.dtype == DType::Float16 || array.dtype == DType::BFloat16;
  if (array.dtype != kOwn && !(kOwn == DType::Float32 && holds_halves)) return false;
  const int bytes = holds_halves ? 2 : sizeof(T);
  return (reinterpret_cast<uintptr_t>(array.data) + offset * bytes) % 16 == 0;
}

template <class T>
__device__ __forceinline__ Values<T> load_packed(const MapArray& array, int64_t offset) {
  if constexpr (std::is_same_v<T, float>) {
    return load_pack_as<kPerThread>(array.data, array.dtype, offset);
  } else {
    return load_pack<T, kPerThread>(static_cast<const T*>(array.data) + offset);
  }
}

// Out of line, since all the functors' kernels share it.
template <class T>
__device__ __noinline__ Values<T> load_strided(const MapLayout& layout, const MapArray& array,
                                               int64_t first) {
  const int64_t start = layout.offset_of(array, first);
  const int64_t in_row = layout.size[0] - first % layout.size[0];
  if (in_row >= kPerThread && array.stride[0] == 1 && moves_in_packs<T>(array, start)) {
    return load_packed<T>(array, start);
  }
  Values<T> values = {};
  GNN_UNROLL
  for (int i = 0; i < kPerThread; ++i) {
    if (first + i >= layout.count) break;
    const int64_t offset =
        i < in_row ? start + i * array.stride[0] : layout.offset_of(array, first + i);
    values.at[i] = load_as<T>(array.data, array.dtype, offset);
  }
  return values;
}

template <class T>
__device__ __noinline__ void store_strided(const MapLayout& layout, int64_t first,
                                           Values<T> values) {
  const MapArray& out = layout.out;
  const int64_t start = layout.offset_of(out, first);
  const int64_t in_row = layout.size[0] - first % layout.size[0];
  GNN_UNROLL
  for (int i = 0; i < kPerThread; ++i) {
    if (first + i >= layout.count) break;
    const int64_t offset =
        i < in_row ? start + i * out.stride[0] : layout.offset_of(out, first + i);
    store_as(out.data, out.dtype, offset, values.at[i]);
  }
}

template <class T>
__device__ __forceinline__ bool is_plain(const MapLayout& layout, const MapArray& array,
                                         int64_t first) {
  return array.contiguous && first + kPerThread <= layout.count && moves_in_packs<T>(array, first);
}

template <class T>
__device__ __forceinline__ Values<T> load(const MapLayout& layout, const MapArray& array,
                                          int64_t first) {
  if (array.data == nullptr) {
    Values<T> values;
    GNN_UNROLL
    for (int i = 0; i < kPerThread; ++i) {
      values.at[i] = array.constant<T>();
      if (array.contiguous) values.at[i] += static_cast<T>(first + i);
    }
    return values;
  }
  return is_plain<T>(layout, array, first) ? load_packed<T>(array, first)
                                           : load_strided<T>(layout, array, first);
}

template <class T>
__device__ __forceinline__ void store(const MapLayout& layout, int64_t first,
                                      const Values<T>& values) {
  const MapArray& out = layout.out;
  if (!is_plain<T>(layout, out, first)) return store_strided(layout, first, values);
  if constexpr (std::is_same_v<T, float>) {
    store_pack_as(out.data, out.dtype, first, values);
  } else {
    store_pack(static_cast<T*>(out.data) + first, values);
  }
}

template <class T, class F>
__global__ void map_kernel(const __grid_constant__ MapLayout layout, F f) {
  const int64_t first = thread_index() * kPerThread;
  if (first >= layout.count) return;
  const Values<T> a = load<T>(layout, layout.in[0], first);
  const Values<T> b = kArity<F> > 1 ? load<T>(layout, layout.in[1], first) : a;
  const Values<T> c = kArity<F> > 2 ? load<T>(layout, layout.in[2], first) : a;
  Values<T> result;
  GNN_UNROLL
  for (int i = 0; i < kPerThread; ++i) {
    result.at[i] = static_cast<T>(call_functor(f, a.at[i], b.at[i], c.at[i]));
  }
  store(layout, first, result);
}

}  // namespace

void MapKernel::run_cuda() const {
  visit([&]<class F, class T>(F f, T) {
    launch(map_kernel<T, F>, ceil_div(layout.count, kPerThread), layout, f);
  });
}

}  // namespace gnn::detail
