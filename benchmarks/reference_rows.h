#pragma once

// Single rows of the workloads' results, by plain loops in double.

#include <gnn/sparse/sparse_matrix.h>

#include <map>

#include "benchmarks/measure.h"

namespace gnn::bench {

/// The checked rows of a sparse matrix, on the host.
class HostMatrix {
 public:
  explicit HostMatrix(const SparseMatrix& matrix) {
    std::vector<bool> is_checked(matrix.rows());
    for (const int64_t row : checked_rows(matrix.rows())) {
      is_checked[row] = true;
      rows_[row] = {};
    }
    const auto rows = matrix.pattern().row_indices().to(DType::Int32).to_vector<int32_t>();
    const auto columns = matrix.pattern().col_indices().to(DType::Int32).to_vector<int32_t>();
    const std::vector<float> values = matrix.values().to_vector();
    for (size_t e = 0; e < rows.size(); ++e) {
      if (is_checked[rows[e]]) rows_[rows[e]].emplace_back(columns[e], values[e]);
    }
  }

  /// A checked row of this matrix times `x`, a contiguous fp32 matrix on the CPU.
  std::vector<double> times(int64_t row, const Tensor& x) const {
    std::vector<double> sums(x.size(1));
    for (const auto& [column, value] : rows_.at(row)) {
      const float* neighbour = x.data<float>() + column * x.size(1);
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += value * neighbour[i];
    }
    return sums;
  }

 private:
  std::map<int64_t, std::vector<std::pair<int64_t, double>>> rows_;
};

inline Tensor on_host(const Tensor& x) {
  return x.detach().to(Device::cpu()).to(DType::Float32).contiguous();
}

}  // namespace gnn::bench
