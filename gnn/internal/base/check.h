#pragma once

#include <fmt/core.h>
#include <gnn/base/error.h>

#include <string_view>

namespace gnn::detail {

[[noreturn]] void throw_error(std::string_view op, fmt::string_view format, fmt::format_args args);

/// Throws an Error that reads "op: message".
template <class... Args>
[[noreturn]] void fail(std::string_view op, fmt::format_string<Args...> format, Args&&... args) {
  throw_error(op, format, fmt::make_format_args(args...));
}

}  // namespace gnn::detail

// A macro, so that the message's arguments are computed only when the check fails.
#define GNN_CHECK(condition, op, ...) \
  ((condition) ? static_cast<void>(0) : ::gnn::detail::fail(op, __VA_ARGS__))
