#include "sparse/src/matmul/spgemm_rows.h"

#include <algorithm>
#include <numeric>

#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/backend/scalars.h"
#include "sparse/internal/pattern.h"

namespace gnn::detail {
namespace {

struct RowProduct {
  RowProduct(const SparsePattern& left, const SparsePattern& right)
      : a(csr_of(left)), b(csr_of(right)), width(right.cols()) {}

  /// Calls body(entry of a, entry of b, column) for each pair that reaches this row.
  template <class Body>
  void each_pair(int64_t row, const Body& body) const {
    for (int32_t i = a.offsets[row]; i < a.offsets[row + 1]; ++i) {
      const int32_t inner = a.columns[i];
      for (int32_t j = b.offsets[inner], end = b.offsets[inner + 1]; j < end; ++j)
        body(i, j, b.columns[j]);
    }
  }

  /// Calls body(row, scratch). Each thread's scratch has a number for each column, which starts as
  /// `initial` and is kept from row to row.
  template <class T, class Body>
  void each_row(T initial, const Body& body) const {
    constexpr int64_t kRowsPerTask = 64;
    const int64_t tasks = ceil_div(int64_t{a.rows}, kRowsPerTask);
    std::vector<T> scratch(width * (tasks > 1 ? max_task_threads() : 1), initial);
    parallel_tasks(tasks, [&](int64_t task, int thread) {
      const int64_t end = std::min<int64_t>(a.rows, (task + 1) * kRowsPerTask);
      for (auto row = static_cast<int32_t>(task * kRowsPerTask); row < end; ++row)
        body(row, scratch.data() + (tasks > 1 ? thread * width : 0));
    });
  }

  CsrView a, b;
  int64_t width;
};

}  // namespace

SparsePattern product_pattern_by_rows(const SparsePattern& a, const SparsePattern& b) {
  const RowProduct product(a, b);
  std::vector<int64_t> starts(a.rows() + 1);
  product.each_row(int32_t{-1}, [&](int32_t row, int32_t* last_row) {
    int64_t count = 0;
    product.each_pair(row, [&](int32_t, int32_t, int32_t column) {
      count += std::exchange(last_row[column], row) != row ? 1 : 0;
    });
    starts[row + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  GNN_CHECK(starts.back() <= kMaxIndex, "matmul", "{} times {} has more than 2^31 - 1 entries",
            describe(a), describe(b));

  const Tensor rows = empty({starts.back()}, DType::Int64),
               columns = empty(rows.shape(), DType::Int64);
  auto *row_of = address<int64_t>(rows), *column_of = address<int64_t>(columns);
  product.each_row(int32_t{-1}, [&](int32_t row, int32_t* last_row) {
    int64_t *first = column_of + starts[row], *next = first;
    std::fill(row_of + starts[row], row_of + starts[row + 1], row);
    // A row that is fairly full is read off in order, which is faster than a sort.
    if (16 * (starts[row + 1] - starts[row]) > product.width) {
      product.each_pair(row, [&](int32_t, int32_t, int32_t column) { last_row[column] = row; });
      for (int64_t column = 0; column < product.width; ++column) {
        if (last_row[column] == row) *next++ = column;
      }
      return;
    }
    product.each_pair(row, [&](int32_t, int32_t, int32_t column) {
      if (std::exchange(last_row[column], row) != row) *next++ = column;
    });
    std::sort(first, next);
  });
  return {freeze(rows), freeze(columns), a.rows(), b.cols()};
}

void product_values_by_rows(const SparsePattern& places, const SparsePattern& a, const Tensor& left,
                            const SparsePattern& b, const Tensor& right, const Tensor& out) {
  const RowProduct product(a, b);
  const CsrView result = csr_of(places);
  with_real_type(out.dtype(), [&]<class T>() {
    const T *of_a = address<T>(left), *of_b = address<T>(right);
    T* values = address<T>(out);
    product.each_row(T{0}, [&](int64_t row, T* sums) {
      product.each_pair(
          row, [&](int32_t i, int32_t j, int32_t column) { sums[column] += of_a[i] * of_b[j]; });
      for (int32_t k = result.offsets[row]; k < result.offsets[row + 1]; ++k)
        values[k] = std::exchange(sums[result.columns[k]], T{0});
    });
  });
}

}  // namespace gnn::detail
