#include "gnn/src/base/check.h"

#include <algorithm>

namespace gnn::detail {

void throw_error(std::string_view op, fmt::string_view format, fmt::format_args args) {
  std::string message = fmt::format("{}: {}", op, fmt::vformat(format, args));
  // A zero byte in a user's text would cut what() short.
  std::ranges::replace(message, '\0', '?');
  throw Error(message);
}

}  // namespace gnn::detail
