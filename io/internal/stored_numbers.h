#pragma once

// Numbers as files hold them, in more types than tensors have.

#include <gnn/core/tensor.h>

#include <string_view>

#include "io/internal/input.h"

namespace gnn::detail {

struct NumberType {
  enum Kind : char { Bool = 'b', Signed = 'i', Unsigned = 'u', Float = 'f', BFloat = 'B' };

  Kind kind;
  size_t width;
  bool big_endian = false;

  static NumberType of(DType dtype);
  bool operator==(const NumberType&) const = default;
  /// float64 gives `widest`, and any integer but int32 gives int64.
  DType nearest_dtype(DType widest = DType::Float64) const;
};

/// Converts `count` numbers. Throws, in the name of `file`, if an integer type cannot hold one.
void decode_numbers(std::string_view file, const char* bytes, NumberType type, int64_t count,
                    void* out, DType dtype);

/// Reads the next numbers as a CPU tensor. It checks their size against the input first.
Tensor read_numbers(Input& input, NumberType type, const Shape& shape, DType dtype);

/// The bytes of such an array. Throws if the shape is none that a tensor can have.
uint64_t checked_bytes(std::string_view file, NumberType type, const Shape& shape);

/// Whether a view with these strides stays inside a storage of so many elements.
bool lies_within(int64_t elements, int64_t offset, const Shape& shape, const Shape& strides);

/// The elements in row-major order, little-endian.
void append_elements(std::string& bytes, const Tensor& tensor);

}  // namespace gnn::detail
