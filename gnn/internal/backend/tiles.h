#pragma once

// CPU kernels that are not bound by gathers work on cache-sized tiles in one compute type, float,
// double or int64, so their arithmetic is compiled once for all element types.

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

inline constexpr int64_t kTile = 1024;

/// Converts `count` elements, `stride` apart from element `first` on, into `to`.
void upcast_elements(const void* data, DType dtype, int64_t first, int64_t stride, int64_t count,
                     float* to);
void upcast_elements(const void* data, DType dtype, int64_t first, int64_t stride, int64_t count,
                     double* to);
void upcast_elements(const void* data, DType dtype, int64_t first, int64_t stride, int64_t count,
                     int64_t* to);

/// The inverse of upcast_elements.
void downcast_elements(const float* from, int64_t count, void* data, DType dtype, int64_t first,
                       int64_t stride);
void downcast_elements(const double* from, int64_t count, void* data, DType dtype, int64_t first,
                       int64_t stride);
void downcast_elements(const int64_t* from, int64_t count, void* data, DType dtype, int64_t first,
                       int64_t stride);

/// Neighbouring elements as T: in place if they are stored so, else converted into `buffer`.
template <class T>
const T* read_tile(const void* data, DType dtype, int64_t first, int64_t count, T* buffer) {
  if (dtype == dtype_of<T>()) return static_cast<const T*>(data) + first;
  upcast_elements(data, dtype, first, 1, count, buffer);
  return buffer;
}

/// Has `compute(T*)` produce neighbouring elements: in place, or in `buffer` and then converted.
template <class T, class Compute>
void write_tile(void* data, DType dtype, int64_t first, int64_t count, T* buffer,
                const Compute& compute) {
  if (dtype == dtype_of<T>()) return compute(static_cast<T*>(data) + first);
  compute(buffer);
  downcast_elements(buffer, count, data, dtype, first, 1);
}

}  // namespace gnn::detail
