// Rows are often narrower than a vector, so the exponentials of a whole block are taken together.

#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/core/thread_scratch.h"
#include "gnn/src/ops/loss/class_loss_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gnn/src/ops/loss/class_loss_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

void exponentiate(float* values, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) values[i] = expf(values[i]);
}

void find_normalizers(const LabelledRows& in, int64_t first_row, int64_t rows, float* buffer) {
  const int64_t width = in.classes;
  const float* scores = read_tile(in.scores, in.dtype, first_row * width, rows * width, buffer);
  float* normalizers = in.normalizers + 2 * first_row;
  for (int64_t row = 0; row < rows; ++row) {
    const float* values = scores + row * width;
    float largest = -INFINITY;
#pragma omp simd reduction(max : largest)
    for (int64_t i = 0; i < width; ++i) largest = values[i] > largest ? values[i] : largest;
#pragma omp simd
    for (int64_t i = 0; i < width; ++i) buffer[row * width + i] = values[i] - largest;
    normalizers[2 * row] = largest;
  }
  exponentiate(buffer, rows * width);
  for (int64_t row = 0; row < rows; ++row) {
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (int64_t i = 0; i < width; ++i) total += buffer[row * width + i];
    normalizers[2 * row + 1] = logf(total);
  }
}

void cross_entropy_gradient(const ClassLossGradientKernel& kernel, int64_t first_row, int64_t rows,
                            float* buffer) {
  const LabelledRows& in = kernel.in;
  const int64_t width = in.classes;
  const float* scores = read_tile(in.scores, in.dtype, first_row * width, rows * width, buffer);
  write_tile(kernel.out, kernel.out_dtype, first_row * width, rows * width, buffer,
             [&](float* out) {
               for (int64_t row = 0; row < rows; ++row) {
                 const float* normalizer = in.normalizers + 2 * (first_row + row);
                 const float largest = normalizer[0], log_total = normalizer[1];
#pragma omp simd
                 for (int64_t i = row * width; i < (row + 1) * width; ++i)
                   out[i] = scores[i] - largest - log_total;
               }
               exponentiate(out, rows * width);
               for (int64_t row = first_row; row < first_row + rows; ++row, out += width) {
                 const float factor = kernel.factor(row);
                 if (!in.counts(row)) {
                   std::fill_n(out, width, factor);
                   continue;
                 }
                 const float labelled = out[in.labels[row]] - 1;
                 for (int64_t i = 0; i < width; ++i) out[i] *= factor;
                 out[in.labels[row]] = labelled * factor;
               }
             });
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(find_normalizers);
HWY_EXPORT(cross_entropy_gradient);

void ClassLossKernel::run_cpu() const {
  const bool normalizes = in.normalizers != nullptr;
  const RowBlocks blocks(in.rows, normalizes ? in.classes : 1, 1);
  std::vector<std::pair<double, double>> partials(blocks.count());
  blocks.for_each([&](int64_t first, int64_t rows, float* buffer) {
    if (normalizes) HWY_DYNAMIC_DISPATCH(find_normalizers)(in, first, rows, buffer);
    double sum = 0, weight = 0;
    for (int64_t row = first; row < first + rows; ++row) {
      const float own = normalizes
                            ? in.loss(row, in.normalizers[2 * row], in.normalizers[2 * row + 1])
                            : in.loss(row, 0, 0);
      if (losses != nullptr) losses[row] = own;
      sum += own;
      weight += in.weight(row);
    }
    partials[blocks.number_of(first)] = {sum, weight};
  });
  double sum = 0, weight = 0;
  for (const auto& partial : partials) {
    sum += partial.first;
    weight += partial.second;
  }
  finish(static_cast<float>(sum), static_cast<float>(weight));
}

void ClassLossGradientKernel::run_cpu() const {
  if (in.normalizers == nullptr) return parallel_each(in.rows * in.classes, *this);
  RowBlocks(in.rows, in.classes, 1).for_each([&](int64_t first, int64_t rows, float* buffer) {
    HWY_DYNAMIC_DISPATCH(cross_entropy_gradient)(*this, first, rows, buffer);
  });
}

}  // namespace gnn::detail
#endif
