#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace gnn {

enum class DType : uint8_t { Float32, Float16, BFloat16, Float64, Int64, Int32, Bool };

namespace detail {

struct DTypeRow {
  enum class Kind : uint8_t { Floating, Integer, Mask };

  DType dtype;
  std::string_view name;
  uint8_t size;
  Kind kind;
  DType accumulator;
};

inline constexpr DTypeRow kDTypes[] = {
    {DType::Float32, "float32", 4, DTypeRow::Kind::Floating, DType::Float32},
    {DType::Float16, "float16", 2, DTypeRow::Kind::Floating, DType::Float32},
    {DType::BFloat16, "bfloat16", 2, DTypeRow::Kind::Floating, DType::Float32},
    {DType::Float64, "float64", 8, DTypeRow::Kind::Floating, DType::Float64},
    {DType::Int64, "int64", 8, DTypeRow::Kind::Integer, DType::Int64},
    {DType::Int32, "int32", 4, DTypeRow::Kind::Integer, DType::Int64},
    {DType::Bool, "bool", 1, DTypeRow::Kind::Mask, DType::Int64}};

/// Throws, for a type that a kernel lacks, or a value that is no type.
[[noreturn]] void refuse_dtype(DType dtype);

constexpr const DTypeRow& row_of_dtype(DType dtype) {
  for (const DTypeRow& row : kDTypes) {
    if (row.dtype == dtype) return row;
  }
  refuse_dtype(dtype);
}

}  // namespace detail

constexpr size_t size_of(DType dtype) { return detail::row_of_dtype(dtype).size; }

constexpr bool is_floating(DType dtype) {
  return detail::row_of_dtype(dtype).kind == detail::DTypeRow::Kind::Floating;
}
constexpr bool is_integer(DType dtype) {
  return detail::row_of_dtype(dtype).kind == detail::DTypeRow::Kind::Integer;
}
constexpr bool is_half(DType dtype) { return is_floating(dtype) && size_of(dtype) == 2; }

/// The type in which ops compute and sum: float32 for the half types, and int64 for int32 and bool.
constexpr DType accumulator_of(DType dtype) { return detail::row_of_dtype(dtype).accumulator; }

/// The narrowest type that holds both. A floating type wins over any other.
constexpr DType promote_types(DType a, DType b) {
  if (is_floating(a) != is_floating(b)) return is_floating(a) ? a : b;
  if (a != b && size_of(a) == size_of(b)) return accumulator_of(a);
  return size_of(a) > size_of(b) ? a : b;
}

std::string_view to_string(DType dtype);

/// The C++ types in which elements are read and written. Half precision is read as float.
template <class T>
concept Element = std::is_same_v<T, float> || std::is_same_v<T, double> ||
    std::is_same_v<T, int64_t> || std::is_same_v<T, int32_t> || std::is_same_v<T, bool>;

template <Element T>
constexpr DType dtype_of() {
  if (std::is_same_v<T, float>) return DType::Float32;
  if (std::is_same_v<T, double>) return DType::Float64;
  if (std::is_same_v<T, int64_t>) return DType::Int64;
  return std::is_same_v<T, int32_t> ? DType::Int32 : DType::Bool;
}

}  // namespace gnn
