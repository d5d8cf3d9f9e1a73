#pragma once

// The public checks, and what only the library's own layers add to them.

#include <gnn/layers/checks.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

#include "gnn/internal/base/check.h"

namespace gnn::detail {

inline void require_epsilon(std::string_view op, double eps) {
  GNN_CHECK(eps >= 0, op, "eps must not be negative, got {}", eps);
}

}  // namespace gnn::detail
