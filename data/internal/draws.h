#pragma once

#include <span>
#include <utility>

#include "sparse/internal/draws.h"

namespace gnn::detail {

template <class T = int64_t>
void shuffle(std::span<std::type_identity_t<T>> values, Draws draws) {
  for (int64_t i = std::ssize(values); i > 1; --i) std::swap(values[i - 1], values[draws.below(i)]);
}

}  // namespace gnn::detail
