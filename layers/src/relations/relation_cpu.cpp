// The gathers wait for memory and the products for arithmetic, so the two overlap: a product's
// inner loop prefetches the rows of the next gather, a few cache lines at a time.

#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/core/thread_scratch.h"
#include "gnn/internal/indexing/row_tasks.h"
#include "layers/src/relations/relation_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "layers/src/relations/relation_cpu.cpp"
#include <hwy/foreach_target.h>

#include "gnn/internal/backend/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

/// A tile of sums, which stays in registers. Right factors are stored a panel of columns at a time.
constexpr int64_t kRows = 6, kPanel = 2 * kLanes;

HWY_INLINE int64_t rounded_up(int64_t count, int64_t unit) { return ceil_div(count, unit) * unit; }

/// Rows that will be read soon.
class Upcoming {
 public:
  void clear() { next_ = count_ = 0; }

  template <class Index>
  void add(const void* table, DType dtype, int64_t width, const Index* first, const Index* last) {
    const auto bytes = static_cast<int64_t>(width * size_of(dtype));
    for (; first < last && count_ < kRoom; ++first) {
      const char* row = static_cast<const char*>(table) + *first * bytes;
      for (int64_t byte = 0; byte < bytes && count_ < kRoom; byte += 64)
        lines_[count_++] = row + byte;
    }
  }
  void add(const GroupSums& sums, int64_t begin, int64_t end) {
    add(sums.x, sums.dtype, sums.width, sums.columns + sums.offsets[begin],
        sums.columns + sums.offsets[end]);
  }

  HWY_INLINE void prefetch_some() {
    for (const int64_t end = std::min(next_ + 4, count_); next_ < end; ++next_)
      prefetch_line(lines_[next_]);
  }

 private:
  static constexpr int64_t kRoom = 1024;
  const char* lines_[kRoom];
  int64_t next_ = 0, count_ = 0;
};

/// out [kRows, kPanel] = a b, or += that if `a` is transposed.
template <bool Transposed>
HWY_NOINLINE void multiply_tile(const float* a, int64_t a_stride, const float* panel, int64_t depth,
                                float* out, int64_t out_stride, Upcoming& upcoming) {
  const Floats d;
  hn::Vec<Floats> sums[kRows][2];
#pragma GCC unroll 6
  for (int r = 0; r < kRows; ++r) sums[r][0] = sums[r][1] = hn::Zero(d);
  const auto step = [&]() HWY_ATTR {
    const auto first = load(d, panel), second = load(d, panel + kLanes);
#pragma GCC unroll 6
    for (int r = 0; r < kRows; ++r) {
      const auto left = hn::Set(d, a[Transposed ? r : r * a_stride]);
      sums[r][0] = hn::MulAdd(left, first, sums[r][0]);
      sums[r][1] = hn::MulAdd(left, second, sums[r][1]);
    }
    a += Transposed ? a_stride : 1;
    panel += kPanel;
  };
  for (; depth > 0; depth -= 16) {
    upcoming.prefetch_some();
#pragma GCC unroll 4
    for (int64_t k = std::min<int64_t>(depth, 16); k > 0; --k) step();
  }
#pragma GCC unroll 6
  for (int r = 0; r < kRows; ++r, out += out_stride) {
    store(d, Transposed ? hn::Add(sums[r][0], load(d, out)) : sums[r][0], out);
    store(d, Transposed ? hn::Add(sums[r][1], load(d, out + kLanes)) : sums[r][1], out + kLanes);
  }
}

/// Row `k` of a right factor of `depth` rows. The last panel is filled up with zeros.
template <class T>
HWY_INLINE void pack_row(const T* row, int64_t width, int64_t k, int64_t depth, float* panels) {
  const Floats d;
  float* to = panels + k * kPanel;
  int64_t i = 0;
  for (; i + kPanel <= width; i += kPanel, to += depth * kPanel) {
    store(d, load(d, row + i), to);
    store(d, load(d, row + i + kLanes), to + kLanes);
  }
  for (int64_t j = 0; i < width && j < kPanel; ++j)
    to[j] = i + j < width ? convert<float>(row[i + j]) : 0;
}

/// Sums N vectors of the entries [begin, end), from feature `first` on, into `row`.
template <int N, class D, class T>
HWY_INLINE void sum_vectors(D d, const GroupSums& sums, const T* x, int64_t begin, int64_t end,
                            int64_t first, bool adds, float* row) {
  constexpr int64_t kStep = hn::MaxLanes(D()), kAhead = 16, kBytes = N * kStep * sizeof(T);
  hn::Vec<D> totals[N];
  for (auto& total : totals) total = hn::Zero(d);
  for (int64_t k = begin; k < end; ++k) {
    // A long group has more rows than a product could prefetch.
    for (int64_t byte = 0; k + kAhead < end && byte < kBytes; byte += 64)
      prefetch_line(
          reinterpret_cast<const char*>(x + sums.columns[k + kAhead] * sums.width + first) + byte);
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
HWY_NOINLINE void sum_groups_of(const GroupSums sums, int64_t begin, int64_t end, float* row,
                                int64_t stride) {
  // A hub is summed in chunks, which keeps its rounding small.
  constexpr int64_t kChunk = 1024;
  const T* x = static_cast<const T*>(sums.x);
  for (int64_t group = begin; group < end; ++group, row += stride) {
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

/// Writes a row for each of the groups [begin, end).
void sum_groups(const GroupSums& sums, int64_t begin, int64_t end, float* rows, int64_t stride) {
  with_float_storage(sums.dtype,
                     [&]<class T>() { sum_groups_of<T>(sums, begin, end, rows, stride); });
}

HWY_INLINE void add_row(const float* row, int64_t width, float* to) {
  const Floats d;
  int64_t i = 0;
  for (; i + kLanes <= width; i += kLanes)
    store(d, hn::Add(load(d, to + i), load(d, row + i)), to + i);
  for (; i < width; ++i) to[i] += row[i];
}

constexpr int64_t kTogether = 4 * kRows;

/// `summed` and `products` have kTogether rows.
void multiply_runs(const RelationMatmulKernel& kernel, std::span<const GroupRun> runs,
                   const float* packed, float* summed, float* products) {
  const int64_t depth = kernel.sums.width, wide = rounded_up(kernel.width, kPanel);
  std::fill_n(summed, kTogether * depth, 0.0F);
  Upcoming upcoming;
  for (const GroupRun& run : runs) {
    const float* panels = packed + run.relation * depth * wide;
    for (int64_t group = run.begin; group < run.end; group += kTogether) {
      const int64_t end = std::min<int64_t>(group + kTogether, run.end);
      sum_groups(kernel.sums, group, end, summed, depth);
      const GroupRun next =
          end < run.end || &run == &runs.back() ? GroupRun{0, end, run.end} : (&run)[1];
      upcoming.clear();
      upcoming.add(kernel.sums, next.begin, std::min(next.begin + kTogether, next.end));
      for (int64_t column = 0; column < wide; column += kPanel) {
        for (int64_t row = 0; row < end - group; row += kRows) {
          multiply_tile<false>(summed + row * depth, depth, panels + column * depth, depth,
                               products + row * wide + column, wide, upcoming);
        }
      }
      for (int64_t row = 0; row < end - group; ++row)
        add_row(products + row * wide, kernel.width,
                kernel.out + kernel.targets[group + row] * kernel.width);
    }
  }
}

void pack_matrix(const float* matrix, int64_t depth, int64_t width, float* panels) {
  for (int64_t k = 0; k < depth; ++k) pack_row(matrix + k * width, width, k, depth, panels);
}

void multiply_groups(const RelationMatmulKernel& kernel) {
  const int64_t depth = kernel.sums.width, width = kernel.width, wide = rounded_up(width, kPanel);
  const int64_t relations = std::ssize(kernel.ptr) - 1, tasks = std::ssize(kernel.tasks);
  const Tensor packed = empty({relations, depth, wide});
  float* panels = address<float>(packed);
  parallel_tasks(relations, items_per_task(depth * wide), [&](int64_t r, int) {
    if (kernel.ptr[r] < kernel.ptr[r + 1])
      pack_matrix(kernel.weights + r * depth * width, depth, width, panels + r * depth * wide);
  });
  const ThreadScratch summed(kTogether * depth), products(kTogether * wide);
  const int64_t cost = (kernel.ptr.back() * depth / 8 + kernel.nodes) * width / tasks;
  parallel_tasks(tasks, items_per_task(cost), [&](int64_t task, int thread) {
    std::fill(kernel.out + task * kernel.block * width,
              kernel.out + std::min(kernel.nodes, (task + 1) * kernel.block) * width, 0.0F);
    multiply_runs(kernel, kernel.tasks[task], panels, summed.of(thread), products.of(thread));
  });
}

template <class T>
void pack_targets(const RelationOuterKernel& kernel, int64_t begin, int64_t end, float* panels) {
  for (int64_t group = begin; group < end; ++group) {
    pack_row(static_cast<const T*>(kernel.y) + kernel.targets[group] * kernel.width, kernel.width,
             group - begin, end - begin, panels);
  }
}

constexpr int64_t kDepth = 48;

/// The sizes of an outer product's buffers, in whole tiles. Rows of `stride` do not share cache
/// sets.
struct OuterSizes {
  int64_t tall, wide, stride;

  explicit OuterSizes(const RelationOuterKernel& kernel)
      : tall(rounded_up(kernel.sums.width, kRows)),
        wide(rounded_up(kernel.width, kPanel)),
        stride(rounded_up(tall, 16) | 16) {}
  int64_t floats() const { return kDepth * (stride + wide) + tall * wide; }
};

void sum_outer_products(const RelationOuterKernel& kernel, const GroupRun& run, float* buffer,
                        float* out) {
  const OuterSizes sizes(kernel);
  const auto [tall, wide, stride] = sizes;
  std::fill_n(buffer, sizes.floats(), 0.0F);
  float *summed = buffer, *panels = summed + kDepth * stride, *totals = panels + kDepth * wide;
  Upcoming upcoming;
  for (int64_t group = run.begin; group < run.end; group += kDepth) {
    const int64_t end = std::min(group + kDepth, run.end),
                  next_end = std::min(end + kDepth, run.end);
    sum_groups(kernel.sums, group, end, summed, stride);
    with_float_storage(kernel.dtype,
                       [&]<class T>() { pack_targets<T>(kernel, group, end, panels); });
    upcoming.clear();
    upcoming.add(kernel.sums, end, next_end);
    upcoming.add(kernel.y, kernel.dtype, kernel.width, kernel.targets + end,
                 kernel.targets + next_end);
    for (int64_t column = 0; column < wide; column += kPanel) {
      for (int64_t row = 0; row < tall; row += kRows) {
        multiply_tile<true>(summed + row, stride, panels + column * (end - group), end - group,
                            totals + row * wide + column, wide, upcoming);
      }
    }
  }
  for (int64_t row = 0; row < kernel.sums.width; ++row)
    std::copy_n(totals + row * wide, kernel.width, out + row * kernel.width);
}

void multiply_outer(const RelationOuterKernel& kernel) {
  constexpr int64_t kShortestRun = 2048, kLongRuns = 64;
  const std::span<const int64_t> ptr = kernel.ptr;
  const int64_t area = kernel.sums.width * kernel.width;
  // A relation's first run writes the result, and each other one a matrix of its own.
  const int64_t length = std::max(kShortestRun, ceil_div(ptr.back(), kLongRuns));
  const Tensor partial_sums = empty({ptr.back() / length, area});
  float* spare = address<float>(partial_sums);
  std::vector<GroupRun> runs;
  std::vector<float*> totals;
  for (int64_t r = 0; r + 1 < std::ssize(ptr); ++r) {
    if (ptr[r] == ptr[r + 1]) std::fill_n(kernel.out + r * area, area, 0.0F);
    for (int64_t begin = ptr[r]; begin < ptr[r + 1]; begin += length) {
      runs.push_back({r, begin, std::min(begin + length, ptr[r + 1])});
      totals.push_back(begin == ptr[r] ? kernel.out + r * area
                                       : std::exchange(spare, spare + area));
    }
  }
  const ThreadScratch buffers(OuterSizes(kernel).floats());
  const int64_t cost = ptr.back() * area / 8 / std::ssize(runs);
  parallel_tasks(std::ssize(runs), items_per_task(cost), [&](int64_t task, int thread) {
    sum_outer_products(kernel, runs[task], buffers.of(thread), totals[task]);
  });
  for (size_t i = 0; i < runs.size(); ++i) {
    float* first = kernel.out + runs[i].relation * area;
    if (totals[i] != first) add_row(totals[i], area, first);
  }
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(multiply_groups);
HWY_EXPORT(multiply_outer);

void RelationMatmulKernel::run_cpu() const { HWY_DYNAMIC_DISPATCH(multiply_groups)(*this); }
void RelationOuterKernel::run_cpu() const { HWY_DYNAMIC_DISPATCH(multiply_outer)(*this); }

}  // namespace gnn::detail
#endif
