#pragma once

#include <gnn/core/tensor.h>

#include <concepts>
#include <string>
#include <string_view>

namespace gnn {

namespace detail {

std::string text_in_error(float number);
std::string text_in_error(double number);
std::string text_in_error(const Tensor& tensor);

template <class Value>
std::string text_in_error(const Value& value) {
  if constexpr (std::convertible_to<Value, std::string_view>) {
    return std::string(std::string_view(value));
  } else if constexpr (std::integral<Value>) {
    return std::to_string(value);
  } else {
    return to_string(value);
  }
}

[[noreturn]] void throw_filled_in(std::string_view op, std::string_view message,
                                  std::initializer_list<std::string> values);

}  // namespace detail

/// Unless `condition` holds, throws an Error that reads "op: message". Each `{}` in the message
/// stands for the next value: a number, a text, or anything with a to_string(), such as a Shape. A
/// Tensor reads "float32 [2, 3] on cpu". The values become text only if the check fails.
///
///     gnn::require(hops >= 0, "MyConv", "hops must not be negative, got {}", hops);
template <class... Values>
void require(bool condition, std::string_view op, std::string_view message,
             const Values&... values) {
  if (!condition) detail::throw_filled_in(op, message, {detail::text_in_error(values)...});
}

}  // namespace gnn
