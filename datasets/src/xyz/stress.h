#pragma once

#include <gnn/core/tensor.h>

#include <string_view>

namespace gnn::detail {

/// The comment line lists these matrices column by column.
inline bool is_xyz_matrix(std::string_view key) { return key == "stress" || key == "virial"; }

/// [3, 3] from nine numbers, transposed, or from Voigt's six: xx, yy, zz, yz, xz and xy.
inline Tensor transposed_matrix(const Tensor& numbers) {
  const Tensor places = numbers.numel() == 6 ? tensor({0, 5, 4, 5, 1, 3, 4, 3, 2})
                                             : tensor({0, 3, 6, 1, 4, 7, 2, 5, 8});
  return numbers.reshape({-1})[places].reshape({3, 3});
}

}  // namespace gnn::detail
