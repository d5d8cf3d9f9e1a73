#pragma once

// Element types and their conversions, shared by CPU and CUDA kernels.

#include <gnn/base/dtype.h>

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define GNN_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define GNN_HOST_DEVICE [[gnu::always_inline]] inline
#endif

namespace gnn::detail {

template <class T>
GNN_HOST_DEVICE T smaller(T a, T b) {
  return b < a ? b : a;
}

GNN_HOST_DEVICE int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

template <class To, class From>
GNN_HOST_DEVICE To reinterpret_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// IEEE binary16. Both half types round to nearest even, on every device.
struct Half {
  uint16_t bits;

  Half() = default;
  GNN_HOST_DEVICE explicit Half(float value) {
#ifdef __CUDA_ARCH__
    bits = __half_as_ushort(__float2half_rn(value));
#else
    const auto word = reinterpret_bits<uint32_t>(value);
    const uint32_t size = word & 0x7fffffffU;
    uint32_t result = 0;
    if (size >= 0x47800000U) {  // 65536 and up
      result = size > 0x7f800000U ? 0x7e00 : 0x7c00;
    } else if (size < 0x38800000U) {
      // Subnormal. A float near 0.5 has the same spacing, 2^-24, so the sum does the rounding.
      result = reinterpret_bits<uint32_t>(reinterpret_bits<float>(size) + 0.5F) - 0x3f000000U;
    } else {
      result = (size - 0x38000000U + 0xfffU + ((size >> 13) & 1)) >> 13;
    }
    bits = static_cast<uint16_t>(result | ((word >> 16) & 0x8000U));
#endif
  }

  GNN_HOST_DEVICE explicit operator float() const {
#ifdef __CUDA_ARCH__
    return __half2float(__ushort_as_half(bits));
#else
    const uint32_t size = bits & 0x7fffU;
    uint32_t word = (size << 13) + (size >= 0x7c00U ? 0x70000000U : 0x38000000U);
    if (size < 0x400U) word = reinterpret_bits<uint32_t>(static_cast<float>(size) * 0x1p-24F);
    return reinterpret_bits<float>(word | ((bits & 0x8000U) << 16));
#endif
  }
};

struct BFloat16 {
  uint16_t bits;

  BFloat16() = default;
  GNN_HOST_DEVICE explicit BFloat16(float value) {
#ifdef __CUDA_ARCH__
    bits = __bfloat16_as_ushort(__float2bfloat16_rn(value));
#else
    const auto word = reinterpret_bits<uint32_t>(value);
    const bool is_nan = (word & 0x7fffffffU) > 0x7f800000U;
    bits = is_nan ? 0x7fc0 : static_cast<uint16_t>((word + 0x7fffU + ((word >> 16) & 1)) >> 16);
#endif
  }

  GNN_HOST_DEVICE explicit operator float() const {
    return reinterpret_bits<float>(uint32_t{bits} << 16);
  }
};

/// Converts between any two element types. Half types go through float.
template <class To, class From>
GNN_HOST_DEVICE To convert(From value) {
  if constexpr (std::is_class_v<To> || std::is_class_v<From>) {
    return static_cast<To>(static_cast<float>(value));
  } else {
    return static_cast<To>(value);
  }
}

/// Calls `body.operator()<T>()` with the stored type of a `dtype` that is computed in float. Like
/// the next two, it throws for any other.
template <class Body>
void with_float_storage(DType dtype, const Body& body) {
  if (dtype == DType::Float32) return body.template operator()<float>();
  if (dtype == DType::Float16) return body.template operator()<Half>();
  if (dtype == DType::BFloat16) return body.template operator()<BFloat16>();
  refuse_dtype(dtype);
}

template <class Body>
void with_element_type(DType dtype, const Body& body) {
  if (dtype == DType::Float64) return body.template operator()<double>();
  if (dtype == DType::Int64) return body.template operator()<int64_t>();
  if (dtype == DType::Int32) return body.template operator()<int32_t>();
  if (dtype == DType::Bool) return body.template operator()<bool>();
  return with_float_storage(dtype, body);
}

/// The same with the type in which a floating `dtype` is computed: float or double.
template <class Body>
void with_real_type(DType dtype, const Body& body) {
  if (accumulator_of(dtype) == DType::Float32) return body.template operator()<float>();
  if (dtype == DType::Float64) return body.template operator()<double>();
  refuse_dtype(dtype);
}

/// For any `dtype`: float, double or int64_t.
template <class Body>
void with_compute_type(DType dtype, const Body& body) {
  if (accumulator_of(dtype) == DType::Int64) return body.template operator()<int64_t>();
  return with_real_type(dtype, body);
}

template <class T>
GNN_HOST_DEVICE T load_as(const void* data, DType dtype, int64_t i) {
  switch (dtype) {
    case DType::Float32: return convert<T>(static_cast<const float*>(data)[i]);
    case DType::Float16: return convert<T>(static_cast<const Half*>(data)[i]);
    case DType::BFloat16: return convert<T>(static_cast<const BFloat16*>(data)[i]);
    case DType::Int64: return convert<T>(static_cast<const int64_t*>(data)[i]);
    case DType::Int32: return convert<T>(static_cast<const int32_t*>(data)[i]);
    case DType::Float64: return convert<T>(static_cast<const double*>(data)[i]);
    case DType::Bool: break;
  }
  return convert<T>(static_cast<const bool*>(data)[i]);
}

template <class T>
GNN_HOST_DEVICE void store_as(void* data, DType dtype, int64_t i, T value) {
  switch (dtype) {
    case DType::Float32: static_cast<float*>(data)[i] = convert<float>(value); break;
    case DType::Float16: static_cast<Half*>(data)[i] = convert<Half>(value); break;
    case DType::BFloat16: static_cast<BFloat16*>(data)[i] = convert<BFloat16>(value); break;
    case DType::Int64: static_cast<int64_t*>(data)[i] = convert<int64_t>(value); break;
    case DType::Int32: static_cast<int32_t*>(data)[i] = convert<int32_t>(value); break;
    case DType::Float64: static_cast<double*>(data)[i] = convert<double>(value); break;
    case DType::Bool: static_cast<bool*>(data)[i] = convert<bool>(value);
  }
}

}  // namespace gnn::detail
