#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/backend/tiles.h"
#include "gnn/src/ops/reduce/reduce_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gnn/src/ops/reduce/reduce_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

// Sixteen running totals on every instruction set, so that all of them round alike.
template <class T, class F, class Term, class Stored>
T reduce_run(F join, Term term, const Stored* values, int64_t count) {
  constexpr int kTotals = 16;
  T total = term(values[0]);
  int64_t i = 1;
  if (count >= 2 * kTotals) {
    T totals[kTotals];
    std::transform(values, values + kTotals, totals, term);
    for (i = kTotals; i + kTotals <= count; i += kTotals) {
#pragma omp simd
      for (int lane = 0; lane < kTotals; ++lane) {
        totals[lane] = join(totals[lane], term(values[i + lane]));
      }
    }
    for (int half = kTotals / 2; half > 0; half /= 2) {
      for (int lane = 0; lane < half; ++lane) {
        totals[lane] = join(totals[lane], totals[lane + half]);
      }
    }
    total = totals[0];
  }
  for (; i < count; ++i) total = join(total, term(values[i]));
  return total;
}

template <class T, class F, class Term>
void reduce_columns(const ReduceShape& shape, F join, Term term, int64_t first, int64_t rows,
                    int64_t item) {
  HWY_ALIGN T buffer[kTile];
  HWY_ALIGN T totals[kTile];
  for (int64_t column = 0; column < shape.inner; column += kTile) {
    const int64_t width = std::min(kTile, shape.inner - column);
    upcast_elements(shape.x, shape.x_dtype, first + column, 1, width, totals);
    std::transform(totals, totals + width, totals, term);
    // Narrow rows are converted many at a time.
    const int64_t rows_per_tile = std::max<int64_t>(1, kTile / shape.inner);
    for (int64_t row = 1; row < rows; row += rows_per_tile) {
      const int64_t count = std::min(rows_per_tile, rows - row) * width;
      const T* tile =
          read_tile(shape.x, shape.x_dtype, first + row * shape.inner + column, count, buffer);
      for (const T* values = tile; values < tile + count; values += width) {
#pragma omp simd
        for (int64_t i = 0; i < width; ++i) totals[i] = join(totals[i], term(values[i]));
      }
    }
    for (int64_t i = 0; i < width; ++i) totals[i] = shape.finish(totals[i]);
    downcast_elements(totals, width, shape.out, shape.out_dtype, item * shape.inner + column, 1);
  }
}

template <class T, class F, class Term>
void reduce_items(const ReduceShape& shape, F join, Term term, int64_t begin, int64_t end) {
  // Floats that are squared in double are converted in registers.
  using InPlace = std::conditional_t<std::is_same_v<Term, Square>, float, T>;
  const int64_t chunks = shape.chunks();
  HWY_ALIGN T buffer[kTile];
  for (int64_t item = begin; item < end; ++item) {
    const int64_t start = item % chunks * shape.chunk;
    const int64_t rows = std::min(shape.chunk, shape.length - start);
    const int64_t first = (item / chunks * shape.length + start) * shape.inner;
    if (shape.inner > 1) {
      reduce_columns<T>(shape, join, term, first, rows, item);
    } else {
      const T total =
          std::is_same_v<Term, Square> && shape.x_dtype == DType::Float32
              ? reduce_run<T>(join, term, static_cast<const InPlace*>(shape.x) + first, rows)
              : reduce_run<T>(join, term, read_tile(shape.x, shape.x_dtype, first, rows, buffer),
                              rows);
      store_as(shape.out, shape.out_dtype, item, shape.finish(total));
    }
  }
}

void reduce_range(const ReduceKernel& kernel, int64_t begin, int64_t end) {
  kernel.visit([&]<class T>(auto join, auto term, T) {
    reduce_items<T>(kernel.shape, join, term, begin, end);
  });
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(reduce_range);

void ReduceKernel::run_cpu() const {
  const int64_t grain = items_per_task(std::min(shape.length, shape.chunk) * shape.inner);
  parallel_for(shape.outer * shape.chunks(), grain, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(reduce_range)(*this, begin, end);
  });
}

}  // namespace gnn::detail
#endif
