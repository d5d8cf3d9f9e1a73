#pragma once

#include "gnn/internal/indexing/index_kernel.h"
#include "gnn/internal/indexing/spmm_kernel.h"

namespace gnn::detail {

/// out[e] = the dot product of row row[e] of `a` and row column[e] of `b`, both sparse. Within a
/// row, the columns of each must ascend.
struct SparseDotKernel {
  struct Matrix {
    CsrView csr;
    const void* values;
    const int32_t* order;  ///< where a sorted entry's value is; null if they are sorted too

    template <class T>
    GNN_HOST_DEVICE T at(int64_t k) const {
      return static_cast<const T*>(values)[order != nullptr ? order[k] : k];
    }
  };

  int64_t entries;
  const int64_t* row;
  const int64_t* column;
  Matrix a, b;
  void* out;
  DType dtype;  ///< of all three: Float32 or Float64

  /// Looks up each entry of the shorter row in the longer one, so a hub costs only its logarithm.
  template <class T>
  GNN_HOST_DEVICE static T dot(const Matrix& few, int64_t few_row, const Matrix& many,
                               int64_t many_row) {
    const int64_t begin = many.csr.offsets[many_row];
    const int64_t end = many.csr.offsets[many_row + 1];
    T total = 0;
    int64_t after = begin;
    for (int32_t k = few.csr.offsets[few_row]; k < few.csr.offsets[few_row + 1]; ++k) {
      after = first_above(many.csr.columns, after, end, few.csr.columns[k]);
      if (after > begin && many.csr.columns[after - 1] == few.csr.columns[k]) {
        total += few.at<T>(k) * many.at<T>(after - 1);
      }
    }
    return total;
  }

  template <class T>
  GNN_HOST_DEVICE void write(int64_t e) const {
    static_cast<T*>(out)[e] = a.csr.length(row[e]) <= b.csr.length(column[e])
                                  ? dot<T>(a, row[e], b, column[e])
                                  : dot<T>(b, column[e], a, row[e]);
  }

  GNN_HOST_DEVICE void operator()(int64_t e) const {
    dtype == DType::Float64 ? write<double>(e) : write<float>(e);
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
