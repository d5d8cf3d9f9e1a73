#include "gnn/internal/base/check.h"

#include <algorithm>

namespace gnn::detail {

void throw_error(std::string_view op, fmt::string_view format, fmt::format_args args) {
  std::string message = fmt::format("{}: {}", op, fmt::vformat(format, args));
  // In a user's text, a zero byte would cut what() short, and an escape would steer the terminal.
  std::ranges::replace_if(
      message, [](char c) { return c == '\0' || c == '\x1b'; }, '?');
  throw Error(message);
}

}  // namespace gnn::detail
