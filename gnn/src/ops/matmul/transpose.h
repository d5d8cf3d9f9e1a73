#pragma once

#include <cstdint>

namespace gnn::detail {

/// On the CPU: to[row][column] = from[column][row].
struct Transpose {
  const float* from;
  int64_t from_leading;
  float* to;
  int64_t to_leading;
  int64_t rows, columns;

  void run() const;
};

}  // namespace gnn::detail
