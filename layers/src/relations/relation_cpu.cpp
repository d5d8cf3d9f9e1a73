#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/core/thread_scratch.h"
#include "gnn/internal/ops/gemm_block.h"
#include "layers/src/relations/relation_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "layers/src/relations/relation_cpu.cpp"
#include <hwy/foreach_target.h>

#include "gnn/internal/backend/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

/// Sums N vectors of the entries [begin, end), from feature `first` on, into `row`.
template <int N, class D, class T>
HWY_INLINE void sum_vectors(D d, const GroupSums& sums, const T* x, int64_t begin, int64_t end,
                            int64_t first, bool adds, float* row) {
  constexpr int64_t kStep = hn::MaxLanes(D()), kAhead = 24, kBytes = N * kStep * sizeof(T);
  hn::Vec<D> totals[N];
  for (auto& total : totals) total = hn::Zero(d);
  for (int64_t k = begin; k < end; ++k) {
    const T* ahead = x + sums.columns[std::min(k + kAhead, sums.entries - 1)] * sums.width + first;
#pragma GCC unroll 8
    for (int64_t byte = 0; byte < kBytes; byte += 64)
      __builtin_prefetch(reinterpret_cast<const char*>(ahead) + byte, 0, 2);
    const T* from = x + sums.columns[k] * sums.width + first;
    const auto factor = hn::Set(d, sums.factors != nullptr ? sums.factors[k] : 1);
#pragma GCC unroll 8
    for (int v = 0; v < N; ++v)
      totals[v] = hn::MulAdd(factor, load(d, from + v * kStep), totals[v]);
  }
#pragma GCC unroll 8
  for (int v = 0; v < N; ++v) {
    float* to = row + first + v * kStep;
    store(d, adds ? hn::Add(totals[v], load(d, to)) : totals[v], to);
  }
}

template <class T>
void sum_groups_of(const GroupSums sums, int64_t begin, int64_t end, float* row) {
  // A hub is summed in chunks, which keeps its rounding small.
  constexpr int64_t kChunk = 1024;
  const T* x = static_cast<const T*>(sums.x);
  for (int64_t group = begin; group < end; ++group, row += sums.width) {
    const int64_t start = sums.offsets[group], stop = sums.offsets[group + 1];
    for (int64_t k = start; k < stop; k += kChunk) {
      const int64_t last = std::min(stop, k + kChunk);
      int64_t i = 0;
      for (; i + 8 * kLanes <= sums.width; i += 8 * kLanes)
        sum_vectors<8>(Floats(), sums, x, k, last, i, k > start, row);
      for (; i + 4 * kLanes <= sums.width; i += 4 * kLanes)
        sum_vectors<4>(Floats(), sums, x, k, last, i, k > start, row);
      for (; i + kLanes <= sums.width; i += kLanes)
        sum_vectors<1>(Floats(), sums, x, k, last, i, k > start, row);
      for (; i < sums.width; ++i)
        sum_vectors<1>(hn::CappedTag<float, 1>(), sums, x, k, last, i, k > start, row);
    }
  }
}

void write_group_sums(const GroupSums& sums, int64_t begin, int64_t end, float* rows) {
  with_float_storage(sums.dtype, [&]<class T>() { sum_groups_of<T>(sums, begin, end, rows); });
}

void add_rows_at(const float* rows, const int64_t* targets, int64_t count, int64_t width,
                 float* out) {
  const Floats d;
  for (int64_t r = 0; r < count; ++r, rows += width) {
    float* to = out + targets[r] * width;
    int64_t i = 0;
    for (; i + kLanes <= width; i += kLanes)
      store(d, hn::Add(load(d, to + i), load(d, rows + i)), to + i);
    for (; i < width; ++i) to[i] += rows[i];
  }
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(write_group_sums);
HWY_EXPORT(add_rows_at);

namespace {

MatrixBlock float_block(const float* data, int64_t rows, int64_t columns) {
  return {data, DType::Float32, 0, false, columns, rows, columns};
}

}  // namespace

void GroupSums::write(int64_t begin, int64_t end, float* rows) const {
  HWY_DYNAMIC_DISPATCH(write_group_sums)(*this, begin, end, rows);
}

void RelationMatmulKernel::run_cpu() const {
  // So few that the rows which were prefetched for the next ones arrive during their product.
  constexpr int64_t kTogether = 2 * kStripRows;
  const int64_t depth = sums.width, relations = std::ssize(ptr) - 1;
  const int64_t stride = ceil_div(packed_floats(depth, width), 16) * 16;
  const Tensor packed = empty({relations, stride});
  float* panels = address<float>(packed);
  parallel_tasks(relations, items_per_task(depth * width), [&](int64_t r, int) {
    if (ptr[r] < ptr[r + 1])
      pack_right_factor(float_block(weights + r * depth * width, depth, width),
                        panels + r * stride);
  });
  const ThreadScratch summed(kTogether * depth), products(kTogether * width);
  const int64_t cost = (ptr.back() * depth / 8 + nodes) * width / std::ssize(tasks);
  parallel_tasks(std::ssize(tasks), items_per_task(cost), [&](int64_t task, int thread) {
    std::fill(out + task * block * width, out + std::min(nodes, (task + 1) * block) * width, 0.0F);
    float *left = summed.of(thread), *product = products.of(thread);
    for (const GroupRun& run : tasks[task]) {
      for (int64_t group = run.begin; group < run.end; group += kTogether) {
        const int64_t count = std::min(kTogether, run.end - group);
        sums.write(group, group + count, left);
        BlockProduct{float_block(left, count, depth),
                     panels + run.relation * stride,
                     width,
                     product,
                     width,
                     false,
                     left}
            .multiply();
        HWY_DYNAMIC_DISPATCH(add_rows_at)(product, targets + group, count, width, out);
      }
    }
  });
}

void RelationOuterKernel::run_cpu() const {
  constexpr int64_t kDepth = 96, kShortestRun = 2048, kLongRuns = 64;
  const int64_t height = sums.width, area = height * width, relations = std::ssize(ptr) - 1;
  // A relation's first run sums into the result, and each other one into a matrix of its own.
  const int64_t length = std::max(kShortestRun, ceil_div(ptr.back(), kLongRuns));
  const Tensor partial_sums = empty({ptr.back() / length, area});
  float* spare = address<float>(partial_sums);
  std::vector<std::pair<GroupRun, float*>> runs;
  for (int32_t r = 0; r < relations; ++r) {
    if (ptr[r] == ptr[r + 1]) std::fill_n(out + r * area, area, 0.0F);
    for (int64_t begin = ptr[r]; begin < ptr[r + 1]; begin += length) {
      const GroupRun run{r, static_cast<int32_t>(begin),
                         static_cast<int32_t>(std::min(begin + length, ptr[r + 1]))};
      runs.emplace_back(run, begin == ptr[r] ? out + r * area : std::exchange(spare, spare + area));
    }
  }
  if (runs.empty()) return;
  const ThreadScratch summed(kDepth * height), left(packed_floats(kDepth, height));
  const ThreadScratch rows(kDepth * width), panels(packed_floats(kDepth, width));
  const int64_t cost = ptr.back() * area / 8 / std::ssize(runs);
  parallel_tasks(std::ssize(runs), items_per_task(cost), [&](int64_t task, int thread) {
    const auto& [run, total] = runs[task];
    for (int64_t group = run.begin; group < run.end; group += kDepth) {
      const int64_t count = std::min(kDepth, run.end - group);
      sums.write(group, group + count, summed.of(thread));
      for (int64_t i = 0; i < count; ++i) {
        upcast_elements(y, dtype, targets[group + i] * width, 1, width,
                        rows.of(thread) + i * width);
      }
      pack_right_factor(float_block(rows.of(thread), count, width), panels.of(thread));
      BlockProduct{{summed.of(thread), DType::Float32, 0, true, height, height, count},
                   panels.of(thread),
                   width,
                   total,
                   width,
                   group > run.begin,
                   left.of(thread)}
          .multiply();
    }
  });
  for (const auto& [run, total] : runs) {
    float* first = out + run.relation * area;
    if (total != first) std::transform(total, total + area, first, first, std::plus<>());
  }
}

}  // namespace gnn::detail
#endif
