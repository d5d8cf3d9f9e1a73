#pragma once

// Single rows of the workloads' results, by plain loops in double.

#include <gnn/sparse/sparse_matrix.h>

namespace gnn::bench {

/// A sparse matrix on the host, whose rows can be multiplied one at a time.
class HostMatrix {
 public:
  explicit HostMatrix(const SparseMatrix& matrix)
      : rows_(matrix.pattern().row_indices().to_vector<int32_t>()),
        columns_(matrix.pattern().col_indices().to_vector<int32_t>()),
        values_(matrix.values().to_vector()) {}

  /// Row `row` of this matrix times `x`, a packed fp32 matrix on the CPU.
  std::vector<double> times(int64_t row, const Tensor& x) const {
    std::vector<double> sums(x.size(1));
    for (size_t e = 0; e < rows_.size(); ++e) {
      if (rows_[e] != row) continue;
      const float* neighbour = x.data<float>() + columns_[e] * x.size(1);
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += double{values_[e]} * neighbour[i];
    }
    return sums;
  }

 private:
  std::vector<int32_t> rows_, columns_;
  std::vector<float> values_;
};

inline Tensor on_host(const Tensor& x) {
  return x.detach().to(Device::cpu()).to(DType::Float32).contiguous();
}

}  // namespace gnn::bench
