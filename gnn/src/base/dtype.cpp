#include <gnn/base/dtype.h>

namespace gnn {

std::string_view to_string(DType dtype) {
  constexpr std::string_view kNames[] = {"float32", "float16", "bfloat16",
                                         "int64",   "int32",   "bool"};
  return kNames[static_cast<int>(dtype)];
}

}  // namespace gnn
