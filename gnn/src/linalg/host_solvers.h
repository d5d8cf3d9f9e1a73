#pragma once

// Decompositions of one matrix in host memory, computed in double. Each returns whether it
// succeeded. No matrix that is decomposed may be empty.

#include <cstdint>

namespace gnn::detail {

/// Row-major.
struct HostMatrix {
  double* data;
  int64_t rows, columns;
};

/// Fails if `a` is singular to the precision of a double.
bool host_solve(HostMatrix a, HostMatrix b, HostMatrix x);

bool host_pinv(HostMatrix a, double atol, double rtol, HostMatrix inverse);

/// `values` is one row.
bool host_eigh(HostMatrix a, HostMatrix values, HostMatrix vectors);

/// The shapes of `u` and `vh` choose between the full and the thin form. `values` is one row.
bool host_svd(HostMatrix a, HostMatrix u, HostMatrix values, HostMatrix vh);

}  // namespace gnn::detail
