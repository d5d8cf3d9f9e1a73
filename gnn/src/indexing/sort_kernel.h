#pragma once

// Kernels of sorts, searches and running sums. On a GPU, sorting and scanning are CUB's.

#include <gnn/base/device.h>

#include <type_traits>

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// With no branch, since signs are hard to predict.
template <class T>
GNN_HOST_DEVICE T with_sign_of(T bits, T size) {
  const T sign = bits >> (8 * sizeof(T) - 1);
  return (size ^ sign) - sign;
}

/// An integer that sorts as `value` does, with both zeros alike and any NaN last. That of a float
/// lies in [0, 2^32).
template <class T>
GNN_HOST_DEVICE int64_t sort_key(T value) {
  if constexpr (std::is_same_v<T, float>) {
    const auto bits = reinterpret_bits<int32_t>(value);
    const int32_t size = bits & INT32_MAX;
    return (int64_t{1} << 31) + (size > 0x7f800000 ? INT32_MAX : with_sign_of(bits, size));
  } else if constexpr (std::is_same_v<T, double>) {
    const auto bits = reinterpret_bits<int64_t>(value);
    const int64_t size = bits & INT64_MAX;
    return size > 0x7ff0000000000000 ? INT64_MAX : with_sign_of(bits, size);
  } else {
    return value;
  }
}

/// Contiguous values in float, double or int64_t, as keys that ascend in the order that is wanted.
struct SortKeys {
  const void* values;
  DType dtype;
  bool descending = false;

  GNN_HOST_DEVICE int bits() const { return dtype == DType::Float32 ? 32 : 64; }

  template <class T>
  GNN_HOST_DEVICE int64_t at(int64_t i) const {
    const int64_t flipped = !descending ? 0 : std::is_same_v<T, float> ? int64_t{UINT32_MAX} : -1;
    return sort_key(static_cast<const T*>(values)[i]) ^ flipped;
  }

  GNN_HOST_DEVICE int64_t operator()(int64_t i) const {
    return dtype == DType::Float32   ? at<float>(i)
           : dtype == DType::Float64 ? at<double>(i)
                                     : at<int64_t>(i);
  }
};

/// order [rows, kept]: the places, among all the keys, of the first `kept` of each sorted row.
struct SortRowsKernel {
  Device device;
  SortKeys keys;
  int64_t rows, length, kept;
  int64_t* order;

  void run_cpu() const;
  void run_cuda() const;
};

/// out[order[i]] = numbers[i] - 1, for an order with no repeats.
struct UnsortKernel {
  const int64_t *order, *numbers;
  int64_t count;
  int64_t* out;

  GNN_HOST_DEVICE void operator()(int64_t i) const { out[order[i]] = numbers[i] - 1; }

  void run_cpu() const;
  void run_cuda() const;
};

/// Looks up each of `count` values in a sorted row of `length`. A row serves `per_row` values.
struct SearchKernel {
  SortKeys sorted, values;
  int64_t length, per_row, count;
  bool right;
  int64_t* out;

  template <class T>
  GNN_HOST_DEVICE void search(int64_t i) const {
    const int64_t key = values.at<T>(i), first = i / per_row * length;
    int64_t begin = first;
    // With no branch on the comparison, which cannot be foreseen.
    for (int64_t size = length; size > 0; size /= 2) {
      const int64_t other = sorted.at<T>(begin + size / 2);
      begin += ((other < key) | (right & (other == key))) ? size - size / 2 : 0;
    }
    out[i] = begin - first;
  }

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    if (values.dtype == DType::Float32) return search<float>(i);
    values.dtype == DType::Float64 ? search<double>(i) : search<int64_t>(i);
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// Running sums along the middle of [outer, length, inner], in double or int64_t. A GPU takes only
/// those two types, and an `inner` of 1; the CPU also reads and writes float.
struct CumsumKernel {
  /// A task on the CPU sums this many side by side.
  static constexpr int64_t kColumns = 256;

  Device device;
  const void* x;
  void* out;
  DType dtype;
  int64_t outer, length, inner;

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
