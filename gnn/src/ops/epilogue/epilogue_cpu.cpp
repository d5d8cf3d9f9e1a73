#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/core/thread_scratch.h"
#include "gnn/internal/ops/epilogue_kernel.h"
#include "gnn/internal/ops/map_functors.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gnn/src/ops/epilogue/epilogue_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

HWY_INLINE void add_to(float* __restrict sums, const float* __restrict terms, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) sums[i] += terms[i];
}

void apply_steps(const Epilogue& steps, void* out, DType dtype, int64_t begin, int64_t end) {
  HWY_ALIGN float own[kTile], other[kTile];
  // The bias, repeated until narrow rows fill whole vectors.
  HWY_ALIGN float biases[kTile];
  const int64_t width = steps.bias_width;
  const int64_t repeats = steps.bias != nullptr && width <= kTile ? ceil_div(128, width) : 0;
  if (repeats > 0) upcast_elements(steps.bias, dtype, 0, 1, width, biases);
  for (int64_t i = width; i < repeats * width; ++i) biases[i] = biases[i - width];

  for (int64_t first = begin; first < end; first += kTile) {
    const int64_t count = std::min(kTile, end - first);
    const auto update = [&](const auto& step) {
      read_tile(out, dtype, first, count, own);
      write_tile(out, dtype, first, count, own, step);
    };
    if (steps.addend != nullptr) {
      update([&](float* values) {
        add_to(values, read_tile(steps.addend, dtype, first, count, other), count);
      });
    }
    if (steps.bias != nullptr) {
      update([&](float* values) {
        const int64_t period = std::max<int64_t>(repeats, 1) * width;
        for (int64_t done = 0, column = first % width; done < count; column = 0) {
          const int64_t length = std::min(period - column, count - done);
          add_to(
              values + done,
              repeats > 0 ? biases + column : read_tile(steps.bias, dtype, column, length, other),
              length);
          done += length;
        }
      });
    }
    if (steps.relu || steps.drops) {
      update([&](float* values) {
        if (steps.relu) {
#pragma omp simd
          for (int64_t i = 0; i < count; ++i) values[i] = functor::Relu()(values[i]);
        }
        if (steps.drops) steps.mask.apply_to_tile(values, first, count, values);
      });
    }
    if (steps.gate != nullptr) {
      update([&](float* values) {
        const float* gate = read_tile(steps.gate, dtype, first, count, other);
        const float scale = steps.gate_scale;
#pragma omp simd
        for (int64_t i = 0; i < count; ++i) {
          values[i] = functor::PassIfPositive()(values[i], gate[i], scale);
        }
      });
    }
  }
}

void sum_block(const ColumnSumKernel& pass, int64_t first_row, int64_t rows, float* buffer,
               float* sums) {
  const int64_t first = first_row * pass.columns, count = rows * pass.columns;
  pass.epilogue.apply(pass.x, pass.dtype, first, count);
  const float* values = read_tile(pass.x, pass.dtype, first, count, buffer);
  for (int64_t row = 0; row < rows; ++row) add_to(sums, values + row * pass.columns, pass.columns);
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(apply_steps);
HWY_EXPORT(sum_block);

void Epilogue::apply(void* out, DType dtype, int64_t first, int64_t count) const {
  if (!is_empty()) HWY_DYNAMIC_DISPATCH(apply_steps)(*this, out, dtype, first, first + count);
}

void EpilogueKernel::run_cpu() const {
  parallel_for(count, kTaskElements,
               [&](int64_t begin, int64_t end) { epilogue.apply(out, dtype, begin, end - begin); });
}

void ColumnSumKernel::run_cpu() const {
  const std::vector<double> totals = sum_row_blocks(
      rows, columns, 1, columns, [&](int64_t first, int64_t count, float* buffer, float* own) {
        HWY_DYNAMIC_DISPATCH(sum_block)(*this, first, count, buffer, own);
      });
  for (int64_t i = 0; i < columns; ++i) {
    store_as(sums, sums_dtype, i, static_cast<float>(totals[i]) / divisor);
  }
}

}  // namespace gnn::detail
#endif
