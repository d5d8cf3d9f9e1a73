#include <gnn/core/require.h>

#include "gnn/internal/core/tensor_impl.h"

namespace gnn::detail {

std::string text_in_error(float number) { return fmt::format("{}", number); }
std::string text_in_error(double number) { return fmt::format("{}", number); }
std::string text_in_error(const Tensor& tensor) { return describe(tensor); }

void throw_filled_in(std::string_view op, std::string_view message,
                     std::initializer_list<std::string> values) {
  std::string text;
  for (const std::string& value : values) {
    const size_t gap = message.find("{}");
    if (gap == std::string_view::npos) break;
    text.append(message.substr(0, gap)).append(value);
    message.remove_prefix(gap + 2);
  }
  fail(op, "{}{}", text, message);
}

}  // namespace gnn::detail
