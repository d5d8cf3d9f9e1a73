#pragma once

#include <cmath>

#include "gnn/internal/base/check.h"

namespace gnn::detail {

// These return what they have checked.

inline double not_negative(std::string_view op, std::string_view name, double value) {
  GNN_CHECK(value >= 0 && std::isfinite(value), op, "{} must be finite and not negative, got {}",
            name, value);
  return value;
}

inline int at_least(std::string_view op, std::string_view name, int value, int least) {
  GNN_CHECK(value >= least, op, "{} must be at least {}, got {}", name, least, value);
  return value;
}

}  // namespace gnn::detail
