#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/core/thread_scratch.h"
#include "layers/src/norm/standardize_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "layers/src/norm/standardize_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef GNN_STANDARDIZE_CPU_ONCE
#define GNN_STANDARDIZE_CPU_ONCE
namespace gnn::detail {

/// Each column's constants, side by side for vector loads.
struct NormColumns {
  std::vector<float> shift, scale, weight, level, tilt;

  explicit NormColumns(const Standardized& in)
      : shift(in.width), scale(in.width), weight(in.width), level(in.width), tilt(in.width) {
    for (int64_t column = 0; column < in.width; ++column) {
      const ShiftAndScale own = in.of_column(column);
      shift[column] = own.shift;
      scale[column] = own.scale;
      weight[column] = in.weight_of(column);
    }
  }
};

}  // namespace gnn::detail
#endif

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

HWY_INLINE void row_moments(const float* x, int64_t width, float& mean, float& variance) {
  float total = 0, squares = 0;
#pragma omp simd reduction(+ : total)
  for (int64_t i = 0; i < width; ++i) total += x[i];
  const float center = total / static_cast<float>(width);
#pragma omp simd reduction(+ : squares)
  for (int64_t i = 0; i < width; ++i) squares += (x[i] - center) * (x[i] - center);
  mean = center;
  variance = squares / static_cast<float>(width);
}

// The columns' `level` is the bias.
void standardize_rows(const StandardizeKernel& kernel, const NormColumns& columns,
                      int64_t first_row, int64_t rows, float* buffer) {
  const Standardized& in = kernel.in;
  const int64_t width = in.width, first = first_row * width;
  const float* x = read_tile(in.x, in.dtype, first, rows * width, buffer);
  const float *shift = columns.shift.data(), *scale = columns.scale.data();
  const float *weight = columns.weight.data(), *bias = columns.level.data();
  for (int64_t i = 0; in.axis == NormAxis::Rows && i < rows; ++i) {
    row_moments(x + i * width, width, kernel.row_mean[first_row + i],
                kernel.row_variance[first_row + i]);
  }
  write_tile(kernel.out, in.dtype, first, rows * width, buffer, [&](float* out) {
    for (int64_t row = first_row; row < first_row + rows; ++row, x += width, out += width) {
      const ShiftAndScale own = in.of_row(row);
#pragma omp simd
      for (int64_t i = 0; i < width; ++i) {
        out[i] = (x[i] - own.shift - shift[i]) * own.scale * scale[i] * weight[i] + bias[i];
      }
    }
  });
  kernel.epilogue.apply(kernel.out, in.dtype, first, rows * width);
}

/// Adds each column's sum and sum of squares, both about the matrix's first row.
void add_column_moments(const Standardized& in, int64_t first_row, int64_t rows, float* buffer,
                        double* sums) {
  const int64_t width = in.width;
  const float* x = read_tile(in.x, in.dtype, first_row * width, rows * width, buffer + width);
  float* origin = buffer;
  upcast_elements(in.x, in.dtype, 0, 1, width, origin);
  for (int64_t row = 0; row < rows; ++row, x += width) {
#pragma omp simd
    for (int64_t i = 0; i < width; ++i) {
      const double offset = double{x[i]} - origin[i];
      sums[i] += offset;
      sums[width + i] += offset * offset;
    }
  }
}

void average_rows(const RowMomentsKernel& kernel, int64_t first_row, int64_t rows, float* buffer) {
  const Standardized& in = kernel.in;
  const int64_t width = in.width, first = first_row * width, count = rows * width;
  const float* x = read_tile(in.x, in.dtype, first, count, buffer);
  if (kernel.grad == nullptr) {
    for (int64_t row = first_row; row < first_row + rows; ++row, x += width) {
      row_moments(x, width, kernel.of_rows[0][row], kernel.of_rows[1][row]);
    }
    return;
  }
  const float* grad = read_tile(kernel.grad, in.dtype, first, count, buffer + count);
  float* weight = buffer + 2 * count;
  for (int64_t i = 0; i < width; ++i) weight[i] = in.weight_of(i);
  for (int64_t row = first_row; row < first_row + rows; ++row, x += width, grad += width) {
    const ShiftAndScale own = in.of_row(row);
    float level = 0, tilt = 0;
#pragma omp simd reduction(+ : level, tilt)
    for (int64_t i = 0; i < width; ++i) {
      level += grad[i] * weight[i];
      tilt += grad[i] * weight[i] * (x[i] - own.shift);
    }
    kernel.of_rows[0][row] = level / static_cast<float>(width);
    kernel.of_rows[1][row] = tilt * own.scale / static_cast<float>(width);
  }
}

void differentiate_rows(const StandardizeGradientKernel& kernel, const NormColumns& columns,
                        int64_t first_row, int64_t rows, float* buffer, float* sums) {
  const Standardized& in = kernel.in;
  const int64_t width = in.width, first = first_row * width, count = rows * width;
  const float* x = read_tile(in.x, in.dtype, first, count, buffer);
  const float* grad = read_tile(kernel.grad, in.dtype, first, count, buffer + count);
  const float *shift = columns.shift.data(), *scale = columns.scale.data();
  for (int64_t row = 0; kernel.of_bias != nullptr && row < rows; ++row) {
    const ShiftAndScale own = in.of_row(first_row + row);
#pragma omp simd
    for (int64_t i = 0; i < width; ++i) {
      const float value = grad[row * width + i];
      sums[i] += value;
      sums[width + i] += value * (x[row * width + i] - own.shift - shift[i]) * own.scale * scale[i];
    }
  }
  if (kernel.of_x == nullptr) return;
  const float *weight = columns.weight.data(), *level = columns.level.data(),
              *tilt = columns.tilt.data();
  write_tile(kernel.of_x, in.dtype, first, count, buffer, [&](float* out) {
    for (int64_t row = first_row; row < first_row + rows;
         ++row, x += width, grad += width, out += width) {
      const ShiftAndScale own = in.of_row(row);
      const StandardizeGradientKernel::Loss loss = kernel.of_row(row);
#pragma omp simd
      for (int64_t i = 0; i < width; ++i) {
        const float both = own.scale * scale[i];
        const float standardized = (x[i] - own.shift - shift[i]) * both;
        out[i] = both * (grad[i] * weight[i] - (loss.level + level[i]) -
                         standardized * (loss.tilt + tilt[i]));
      }
    }
  });
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(standardize_rows);
HWY_EXPORT(add_column_moments);
HWY_EXPORT(average_rows);
HWY_EXPORT(differentiate_rows);

void StandardizeKernel::run_cpu() const {
  NormColumns columns(in);
  if (bias != nullptr) std::copy_n(bias, in.width, columns.level.begin());
  RowBlocks(in.rows, in.width, 1).for_each([&](int64_t first, int64_t rows, float* buffer) {
    HWY_DYNAMIC_DISPATCH(standardize_rows)(*this, columns, first, rows, buffer);
  });
  const auto is_finite = [](float value) { return std::isfinite(value); };
  if (running.mean == nullptr || !std::all_of(in.variance, in.variance + in.width, is_finite))
    return;
  for (int64_t column = 0; column < in.width; ++column) running.blend(in, column, *running.batches);
  ++*running.batches;
}

// Sums of squares about the first row, which in double lose nothing that fp32 would show.
void ColumnMomentsKernel::run_cpu() const {
  const std::vector<double> sums = sum_row_blocks<double>(
      in.rows, in.width, 2, 2 * in.width,
      [&](int64_t first, int64_t rows, float* buffer, double* own) {
        HWY_DYNAMIC_DISPATCH(add_column_moments)(in, first, rows, buffer, own);
      });
  const auto count = static_cast<double>(std::max<int64_t>(in.rows, 1));
  for (int64_t i = 0; i < in.width; ++i) {
    const double offset = sums[i] / count, spread = sums[in.width + i] / count - offset * offset;
    mean[i] = static_cast<float>(in.rows > 0 ? load_as<float>(in.x, in.dtype, i) + offset : 0);
    variance[i] = static_cast<float>(spread < 0 ? 0 : spread);
  }
}

void RowMomentsKernel::run_cpu() const {
  RowBlocks(in.rows, in.width, 3).for_each([&](int64_t first, int64_t rows, float* buffer) {
    HWY_DYNAMIC_DISPATCH(average_rows)(*this, first, rows, buffer);
  });
  parallel_each(graphs, [&](int64_t graph) {
    const int64_t begin = first_of(graph), end = first_of(graph + 1);
    const auto average = [&](const auto& term) {
      double total = 0;
      for (int64_t k = begin; k < end; ++k) total += term(row_at(k));
      return static_cast<float>(total / static_cast<double>(std::max<int64_t>(end - begin, 1)));
    };
    const float first = of_graphs[0][graph] = average([&](int64_t row) { return of_rows[0][row]; });
    of_graphs[1][graph] = average([&](int64_t row) { return second_term(row, first); });
  });
}

void StandardizeGradientKernel::run_cpu() const {
  NormColumns columns(in);
  for (int64_t column = 0; column < in.width; ++column) {
    const Loss loss = of_column(column);
    columns.level[column] = loss.level;
    columns.tilt[column] = loss.tilt;
  }
  const std::vector<double> sums = sum_row_blocks(
      in.rows, in.width, 2, 2 * in.width,
      [&](int64_t first, int64_t rows, float* buffer, float* own) {
        HWY_DYNAMIC_DISPATCH(differentiate_rows)(*this, columns, first, rows, buffer, own);
      });
  if (of_bias == nullptr) return;
  std::copy_n(sums.begin(), in.width, of_bias);
  std::copy_n(sums.begin() + in.width, in.width, of_weight);
}

}  // namespace gnn::detail
#endif
