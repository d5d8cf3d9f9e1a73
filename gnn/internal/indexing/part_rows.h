#pragma once

#include "gnn/internal/core/part.h"

namespace gnn::detail {

/// The elements of a contiguous int64 tensor on the host.
inline std::span<const int64_t> ids_in(const Tensor& ids) {
  return {address<int64_t>(ids), static_cast<size_t>(ids.numel())};
}

/// x[index] and x[mask], where either is a part. So is the result.
Tensor gather_on_parts(const Tensor& x, const Tensor& index);
Tensor select_on_parts(const Tensor& x, const Tensor& mask);

/// In place and with no gradient: out[index] = rows, or += if it `adds`. `out` is contiguous, and
/// the int64 index has no repeats.
void put_rows(const Tensor& out, const Tensor& index, const Tensor& rows, bool adds);

}  // namespace gnn::detail
