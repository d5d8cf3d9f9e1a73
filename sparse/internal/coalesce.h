#pragma once

#include <gnn/sparse/reduce.h>

#include "sparse/internal/pattern.h"

namespace gnn::detail {

/// The places of a pattern, each once, sorted by row and then by column.
SparsePattern coalesced(const SparsePattern& pattern);

/// Combines rows of `values`, one for each entry of the pattern, into one for each of its places.
Tensor coalesced_values(const SparsePattern& pattern, const Tensor& values, Reduce reduce);

/// For each entry of the pattern, the position of its place in `coalesced`.
Tensor place_of_entries(const SparsePattern& pattern);

}  // namespace gnn::detail
