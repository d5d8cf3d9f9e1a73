#include "gnn/internal/backend/tiles.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gnn/src/backend/tiles.cpp"
#include <hwy/foreach_target.h>

#include "gnn/internal/backend/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

template <class T>
constexpr bool kLoadsAsFloat = std::is_same_v<T, float> || std::is_class_v<T>;

template <class From, class To>
void convert_run(const From* from, int64_t from_stride, int64_t count, To* to, int64_t to_stride) {
  if (from_stride == 0 && to_stride == 1) {
    const To value = convert<To>(*from);
    for (int64_t i = 0; i < count; ++i) to[i] = value;
  } else if (from_stride == 1 && to_stride == 1) {
    int64_t i = 0;
    if constexpr (kLoadsAsFloat<From> && kLoadsAsFloat<To>) {
      for (; i + kLanes <= count; i += kLanes) store(Floats(), load(Floats(), from + i), to + i);
    }
    for (; i < count; ++i) to[i] = convert<To>(from[i]);
  } else {
    for (int64_t i = 0; i < count; ++i) to[i * to_stride] = convert<To>(from[i * from_stride]);
  }
}

template <class T>
void upcast_to(const void* data, DType dtype, int64_t first, int64_t stride, int64_t count, T* to) {
  with_element_type(dtype, [&]<class Stored>() {
    convert_run(static_cast<const Stored*>(data) + first, stride, count, to, 1);
  });
}

template <class T>
void downcast_from(const T* from, int64_t count, void* data, DType dtype, int64_t first,
                   int64_t stride) {
  with_element_type(dtype, [&]<class Stored>() {
    convert_run(from, 1, count, static_cast<Stored*>(data) + first, stride);
  });
}

constexpr auto& upcast_floats = upcast_to<float>;
constexpr auto& upcast_doubles = upcast_to<double>;
constexpr auto& upcast_integers = upcast_to<int64_t>;
constexpr auto& downcast_floats = downcast_from<float>;
constexpr auto& downcast_doubles = downcast_from<double>;
constexpr auto& downcast_integers = downcast_from<int64_t>;

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(upcast_floats);
HWY_EXPORT(upcast_doubles);
HWY_EXPORT(upcast_integers);
HWY_EXPORT(downcast_floats);
HWY_EXPORT(downcast_doubles);
HWY_EXPORT(downcast_integers);

void upcast_elements(const void* data, DType dtype, int64_t first, int64_t stride, int64_t count,
                     float* to) {
  HWY_DYNAMIC_DISPATCH(upcast_floats)(data, dtype, first, stride, count, to);
}

void upcast_elements(const void* data, DType dtype, int64_t first, int64_t stride, int64_t count,
                     int64_t* to) {
  HWY_DYNAMIC_DISPATCH(upcast_integers)(data, dtype, first, stride, count, to);
}

void upcast_elements(const void* data, DType dtype, int64_t first, int64_t stride, int64_t count,
                     double* to) {
  HWY_DYNAMIC_DISPATCH(upcast_doubles)(data, dtype, first, stride, count, to);
}

void downcast_elements(const double* from, int64_t count, void* data, DType dtype, int64_t first,
                       int64_t stride) {
  HWY_DYNAMIC_DISPATCH(downcast_doubles)(from, count, data, dtype, first, stride);
}

void downcast_elements(const float* from, int64_t count, void* data, DType dtype, int64_t first,
                       int64_t stride) {
  HWY_DYNAMIC_DISPATCH(downcast_floats)(from, count, data, dtype, first, stride);
}

void downcast_elements(const int64_t* from, int64_t count, void* data, DType dtype, int64_t first,
                       int64_t stride) {
  HWY_DYNAMIC_DISPATCH(downcast_integers)(from, count, data, dtype, first, stride);
}

}  // namespace gnn::detail
#endif
