#pragma once

#include "gnn/internal/ops/map_functors.h"

namespace gnn::detail {

inline constexpr int kMapDims = 8;

/// An input or the output of an elementwise op. With no data, an input's value is its constant plus
/// its offset, which makes numbers and ranges inputs that take no memory.
struct MapArray {
  void* data = nullptr;
  DType dtype = DType::Float32;
  bool contiguous = false;
  int64_t stride[kMapDims] = {};
  double real = 0;
  int64_t integer = 0;

  template <class T>
  GNN_HOST_DEVICE T constant() const {
    return std::is_floating_point_v<T> ? static_cast<T>(real) : static_cast<T>(integer);
  }
};

/// Dimensions are listed innermost first, merged wherever all arrays allow it.
struct MapLayout {
  int64_t count = 0;
  int dims = 0;
  int64_t size[kMapDims] = {};
  MapArray in[3];
  MapArray out;

  GNN_HOST_DEVICE int64_t offset_of(const MapArray& array, int64_t position) const {
    int64_t offset = 0;
    for (int d = 0; d < dims - 1; ++d) {
      offset += position % size[d] * array.stride[d];
      position /= size[d];
    }
    return offset + position * array.stride[dims - 1];
  }
};

struct MapKernel {
  functor::Any functor;
  /// Float32, Float64 or Int64.
  DType compute_type;
  MapLayout layout;

  void run_cpu() const;
  void run_cuda() const;

  /// Calls `body(functor, T())` with the chosen functor and compute type.
  template <class Body>
  void visit(const Body& body) const {
    std::visit(
        [&]<class F>(F f) {
          if constexpr (kServesIntegers<F>) {
            if (compute_type == DType::Int64) return body(f, int64_t());
          }
          with_real_type(compute_type, [&]<class T>() { body(f, T()); });
        },
        functor);
  }
};

}  // namespace gnn::detail
