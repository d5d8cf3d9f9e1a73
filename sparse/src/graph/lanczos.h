#pragma once

// The one use of Spectra. It and Eigen compile slowly, so they stay behind plain vectors.

#include <cstdint>
#include <vector>

namespace gnn::detail {

/// The symmetric normalised Laplacian of a connected graph. Entries that repeat add up.
struct ConnectedLaplacian {
  std::vector<int> rows, columns;
  std::vector<double> values;
  /// The eigenvector of the eigenvalue 0, of length 1.
  std::vector<double> null_vector;
};

struct EigenPair {
  double value;
  std::vector<double> vector;
};

/// The `count` smallest after the 0, ascending, each as often as it repeats. The graph must have
/// many times that many nodes. Empty if the solver does not converge.
std::vector<EigenPair> lanczos_eigenpairs(const ConnectedLaplacian& laplacian, int64_t count);

}  // namespace gnn::detail
