#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/ops/map.h"
#include "gnn/src/ops/elementwise/map_kernel.h"
#include "gnn/src/ops/matmul/transpose.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gnn/src/ops/elementwise/map_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "gnn/src/ops/elementwise/softplus-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

/// Up to this, a call to the converters costs more than the copy.
constexpr int64_t kShortRun = 16;

// Cuts `count` elements from `first` on into runs along the innermost dimension, and calls
// body(elements before the run, its offset in the array, its length) for each.
template <class Body>
void for_each_run(const MapLayout& layout, const MapArray& array, int64_t first, int64_t count,
                  const Body& body) {
  int64_t at[kMapDims] = {};
  int64_t offset = layout.offset_of(array, first);
  for (int d = 0; d < layout.dims; ++d) {
    at[d] = first % layout.size[d];
    first /= layout.size[d];
  }
  for (int64_t done = 0; done < count;) {
    const int64_t length = std::min(count - done, layout.size[0] - at[0]);
    body(done, offset, length);
    done += length;
    offset -= at[0] * array.stride[0];
    at[0] = 0;
    for (int d = 1; d < layout.dims; ++d) {
      offset += array.stride[d];
      if (++at[d] < layout.size[d]) break;
      offset -= at[d] * array.stride[d];
      at[d] = 0;
    }
  }
}

template <class T>
HWY_NOINLINE const T* fetch(const MapLayout& layout, const MapArray& array, int64_t first,
                            int64_t count, T* buffer) {
  if (array.data == nullptr) {
    const T constant = array.constant<T>();
    if (array.contiguous) {
      for (int64_t i = 0; i < count; ++i) buffer[i] = constant + static_cast<T>(first + i);
    } else {
      for (int64_t i = 0; i < count; ++i) buffer[i] = constant;
    }
    return buffer;
  }
  if (array.contiguous) return read_tile(array.data, array.dtype, first, count, buffer);
  // One row for all, such as a bias, is read once and then doubled.
  const bool repeats = layout.dims == 2 && array.stride[1] == 0;
  int64_t filled = repeats ? std::min(count, layout.size[0]) : count;
  for_each_run(layout, array, first, filled, [&](int64_t done, int64_t offset, int64_t length) {
    if (array.dtype != dtype_of<T>() || length > kShortRun) {
      return upcast_elements(array.data, array.dtype, offset, array.stride[0], length,
                             buffer + done);
    }
    const T* from = static_cast<const T*>(array.data) + offset;
    for (int64_t i = 0; i < length; ++i) buffer[done + i] = from[i * array.stride[0]];
  });
  for (; filled < count; filled *= 2)
    std::copy_n(buffer, std::min(filled, count - filled), buffer + filled);
  return buffer;
}

template <class T>
HWY_NOINLINE void deliver(const MapLayout& layout, int64_t first, int64_t count, const T* values) {
  const MapArray& out = layout.out;
  if (out.contiguous) return downcast_elements(values, count, out.data, out.dtype, first, 1);
  for_each_run(layout, out, first, count, [&](int64_t done, int64_t offset, int64_t length) {
    if (out.dtype != dtype_of<T>() || length > kShortRun) {
      return downcast_elements(values + done, length, out.data, out.dtype, offset, out.stride[0]);
    }
    T* to = static_cast<T*>(out.data) + offset;
    for (int64_t i = 0; i < length; ++i) to[i * out.stride[0]] = values[done + i];
  });
}

template <class T, class F>
void map_runs(const MapRuns& runs) {
  for (int64_t first = 0; first < runs.count; first += runs.period) {
    const auto input = [&](unsigned i) {
      return static_cast<const T*>(runs.in[i]) + ((runs.repeating >> i & 1U) != 0 ? 0 : first);
    };
    const T *a = input(0), *b = kArity<F> > 1 ? input(1) : a, *c = kArity<F> > 2 ? input(2) : a;
    T* out = static_cast<T*>(runs.out) + first;
    const int64_t count = std::min(runs.period, runs.count - first);
    if constexpr (std::is_same_v<F, functor::Softplus> && std::is_same_v<T, float>) {
      softplus_run(a, b, c, count, out);
    } else if constexpr (kIsPredicate<F>) {  // NOLINT(bugprone-branch-clone): they differ
                                             // GCC does not vectorise a cast from bool.
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) out[i] = F()(a[i], b[i]) ? T(1) : T(0);
    } else {
#pragma omp simd
      for (int64_t i = 0; i < count; ++i)
        out[i] = static_cast<T>(call_functor(F(), a[i], b[i], c[i]));
    }
  }
}

MapFunction choose_map_function(const MapKernel& kernel) {
  MapFunction chosen = nullptr;
  kernel.visit([&]<class F, class T>(F, T) { chosen = map_runs<T, F>; });
  return chosen;
}

template <class T>
void map_tiles(const MapKernel& kernel, int64_t begin, int64_t end) {
  const MapLayout& layout = kernel.layout;
  const MapFunction function = choose_map_function(kernel);
  const int arity = std::visit([]<class F>(F) { return kArity<F>; }, kernel.functor);
  HWY_ALIGN T buffers[4][kTile];
  const bool in_place = layout.out.contiguous && layout.out.dtype == dtype_of<T>();
  for (int64_t first = begin; first < end; first += kTile) {
    T* out = in_place ? static_cast<T*>(layout.out.data) + first : buffers[3];
    MapRuns runs{out, {}, std::min(kTile, end - first), kTile};
    for (int i = 0; i < arity; ++i)
      runs.in[i] = fetch(layout, layout.in[i], first, runs.count, buffers[i]);
    function(runs);
    if (!in_place) deliver(layout, first, runs.count, out);
  }
}

/// A copy of long runs within one type, forward or backward, needs no tile in between.
bool copies_runs(const MapKernel& kernel) {
  const MapArray &in = kernel.layout.in[0], &out = kernel.layout.out;
  return std::holds_alternative<functor::Copy>(kernel.functor) && in.data != nullptr &&
         in.dtype == out.dtype && kernel.layout.size[0] >= 4 * kShortRun && out.stride[0] == 1 &&
         std::abs(in.stride[0]) == 1;
}

template <class Stored>
void copy_runs(const MapLayout& layout, int64_t begin, int64_t end) {
  const MapArray& in = layout.in[0];
  for_each_run(layout, in, begin, end - begin, [&](int64_t done, int64_t offset, int64_t length) {
    const Stored* from = static_cast<const Stored*>(in.data) + offset;
    Stored* to = static_cast<Stored*>(layout.out.data) + layout.offset_of(layout.out, begin + done);
    if (in.stride[0] == 1) {
      std::copy_n(from, length, to);
    } else {
#pragma omp simd
      for (int64_t i = 0; i < length; ++i) to[i] = from[-i];
    }
  });
}

void map_range(const MapKernel& kernel, int64_t begin, int64_t end) {
  if (copies_runs(kernel)) {
    return with_element_type(kernel.layout.out.dtype,
                             [&]<class Stored>() { copy_runs<Stored>(kernel.layout, begin, end); });
  }
  with_compute_type(kernel.compute_type, [&]<class T>() { map_tiles<T>(kernel, begin, end); });
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(map_range);
HWY_EXPORT(choose_map_function);

MapFunction map_function(const functor::Any& functor, DType compute_type) {
  return HWY_DYNAMIC_DISPATCH(choose_map_function)({functor, compute_type, {}});
}

void MapKernel::run_cpu() const {
  const MapArray &in = layout.in[0], &out = layout.out;
  if (std::holds_alternative<functor::Copy>(functor) && layout.dims == 2 && in.stride[1] == 1 &&
      out.stride[0] == 1 && in.data != nullptr && in.dtype == DType::Float32 &&
      out.dtype == in.dtype) {
    return Transpose{static_cast<const float*>(in.data),
                     in.stride[0],
                     static_cast<float*>(out.data),
                     out.stride[1],
                     layout.size[1],
                     layout.size[0]}
        .run();
  }
  parallel_for(layout.count, kTaskElements, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(map_range)(*this, begin, end);
  });
}

}  // namespace gnn::detail
#endif
