#pragma once

#include "gnn/internal/ops/map_functors.h"

namespace gnn::detail {

/// Functors for which any grouping of the elements gives the same result, up to rounding.
using Join = std::variant<functor::Add, functor::Maximum, functor::Minimum>;

struct Square {
  GNN_HOST_DEVICE double operator()(double a) const { return a * a; }
};

/// Reduces [outer, length, inner] to [outer, chunks(), inner]. It is repeated until one chunk is
/// left, which spreads a long reduction over threads and keeps its rounding error small.
struct ReduceShape {
  const void* x;
  DType x_dtype;
  void* out;
  DType out_dtype;
  int64_t outer, length, inner;
  int64_t chunk;
  /// Divides floating results before they are rounded.
  double divisor;
  /// A sum of negative zeros is +0, as if it had started from that. atan2 tells the two apart.
  bool is_sum = false;

  GNN_HOST_DEVICE int64_t chunks() const { return ceil_div(length, chunk); }

  template <class T>
  GNN_HOST_DEVICE T finish(T total) const {
    if constexpr (std::is_floating_point_v<T>) total /= static_cast<T>(divisor);
    return is_sum ? total + 0 : total;
  }
};

struct ReduceKernel {
  Join join;
  ReduceShape shape;
  /// Adds up the squares in double, whatever `join` is.
  bool adds_squares = false;

  /// On a GPU, few enough that a thread's serial loop stays short.
  static int64_t chunk_for(bool on_gpu, int64_t inner) {
    if (inner == 1) return 1024;
    return on_gpu ? 64 : 256;
  }

  void run_cpu() const;
  void run_cuda() const;

  /// Calls `body(join, term, T())` with the compute type and the functor that each element passes.
  template <class Body>
  void visit(const Body& body) const {
    if (adds_squares) return body(functor::Add(), Square(), double());
    with_compute_type(shape.x_dtype, [&]<class T>() {
      std::visit([&](auto f) { body(f, functor::Copy(), T()); }, join);
    });
  }
};

}  // namespace gnn::detail
