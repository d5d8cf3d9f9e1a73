#pragma once

#include <cstdint>

namespace gnn::detail {

/// Whether the CPU multiplies bf16 itself, at twice the rate of fp32 or more.
bool has_native_bf16();

/// One block of a product, on the calling thread: sums [m, n] = a [m, k] times b [k, n].
struct Bf16Product {
  struct Matrix {
    const void* data;
    bool transposed;
    int64_t leading;
  };

  int64_t m, n, k;
  Matrix a, b;
  float* sums;
  bool adds_to_sums;

  /// False if oneDNN cannot. It compiles a kernel for each new shape, so shapes should recur.
  bool multiply() const noexcept;
};

}  // namespace gnn::detail
