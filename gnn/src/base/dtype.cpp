#include <gnn/base/dtype.h>

#include "gnn/internal/base/check.h"

namespace gnn {

void detail::refuse_dtype(DType dtype) {
  for (const DTypeRow& row : kDTypes) {
    if (row.dtype == dtype) fail("dispatch", "this kernel has no form for {}", row.name);
  }
  fail("dispatch", "{} is the number of no type", static_cast<int>(dtype));
}

std::string_view to_string(DType dtype) { return detail::row_of_dtype(dtype).name; }

}  // namespace gnn
