#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace gnn {

enum class DType : uint8_t { Float32, Float16, BFloat16, Int64, Int32, Bool };

constexpr bool is_floating(DType dtype) { return dtype <= DType::BFloat16; }
constexpr bool is_half(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }
constexpr bool is_integer(DType dtype) { return dtype == DType::Int64 || dtype == DType::Int32; }

constexpr size_t size_of(DType dtype) {
  if (dtype == DType::Int64) return 8;
  if (dtype == DType::Bool) return 1;
  return is_half(dtype) ? 2 : 4;
}

std::string_view to_string(DType dtype);

/// The C++ types in which elements are read and written. Half precision is read as float.
template <class T>
concept Element = std::is_same_v<T, float> || std::is_same_v<T, int64_t> ||
    std::is_same_v<T, int32_t> || std::is_same_v<T, bool>;

template <Element T>
constexpr DType dtype_of() {
  if (std::is_same_v<T, float>) return DType::Float32;
  if (std::is_same_v<T, int64_t>) return DType::Int64;
  return std::is_same_v<T, int32_t> ? DType::Int32 : DType::Bool;
}

}  // namespace gnn
