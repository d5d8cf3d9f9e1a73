#include "gnn/src/base/check.h"

namespace gnn::detail {

void throw_error(std::string_view op, fmt::string_view format, fmt::format_args args) {
  throw Error(fmt::format("{}: {}", op, fmt::vformat(format, args)));
}

}  // namespace gnn::detail
