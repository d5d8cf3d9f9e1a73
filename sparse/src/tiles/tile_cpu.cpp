// A thread takes each tile of a task through all instructions. While it reads or writes an entry's
// row, it fetches the one that it will need for the next tile.

#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/indexing/row_tasks.h"
#include "gnn/internal/ops/map.h"
#include "sparse/src/tiles/tile_preparation.h"
#include "sparse/src/tiles/tile_product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/src/tiles/tile_cpu.cpp"
#include <hwy/foreach_target.h>

#include "sparse/src/tiles/tile_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

template <class T>
class TileTask {
 public:
  TileTask(const TileKernel& kernel, const TilePreparation& prepared, int64_t task, int thread)
      : kernel_(kernel),
        prepared_(prepared),
        memory_(static_cast<T*>(kernel.memory) + int64_t{thread} * kernel.tile_elements),
        sums_(static_cast<T*>(kernel.task_sums) + task * kernel.sums_per_task),
        begin_(task * kernel.entries.per_task),
        end_(std::min(begin_ + kernel.entries.per_task, kernel.entries.count)) {}

  void compute_shared() {
    rows_ = TileKernel::kCpuRowUnit;
    for (int i = 0; i < kernel_.shared; ++i) execute(i);
  }

  void compute() {
    locate(begin_, ahead_);
    for (first_ = begin_; first_ < end_; first_ += kernel_.tile_rows) {
      rows_ = static_cast<int>(std::min<int64_t>(kernel_.tile_rows, end_ - first_));
      std::swap(own_, ahead_);
      locate(first_ + kernel_.tile_rows, ahead_);
      for (int i = kernel_.shared; i < kernel_.size; ++i) execute(i);
    }
  }

 private:
  using Indices = int32_t[3][TileKernel::kMaxTileRows];  // by Side

  void locate(int64_t first, Indices* to) const {
    const TileEntries entries = kernel_.entries;
    const int rows = kernel_.tile_rows;
    int32_t* own = (*to)[static_cast<int>(Side::Entry)];
    for (int j = 0; j < rows; ++j) own[j] = entries.at(std::min(first + j, entries.count - 1));
    for (int side = 0; side < 2 && entries.index[side] != nullptr; ++side) {
      for (int j = 0; j < rows; ++j)
        (*to)[side][j] = static_cast<int32_t>(entries.index[side][own[j]]);
    }
  }

  T* at(int32_t place) const { return place != TileOperands::kNone ? memory_ + place : nullptr; }

  void execute(int number) {
    const TileInstruction& step = kernel_[number];
    if (step.op == TileOp::DropFactors) return draw_factors(step);
    const TileOperands& of = step.of;
    const T *a = at(of.in[0]), *b = at(of.in[1]);
    const int64_t elements = int64_t{rows_} * step.width;
    switch (step.op) {
      case TileOp::Load: return load_rows(step);
      case TileOp::Constant:
        std::fill_n(at(step.out), elements, static_cast<T>(of.constant));
        return;
      case TileOp::Map: return apply_function(step, prepared_.functions[number]);
      case TileOp::Repeat:
        return repeat_runs(a, b, elements / (int64_t{of.count} * of.inner), of.count, of.inner,
                           at(step.out));
      case TileOp::Sum:
        return sum_runs(a, b, elements / of.inner, of.count, of.inner, at(step.out));
      case TileOp::Window:
        return copy_windows(a, elements / of.count, of.inner, of.count, of.shift, at(step.out));
      case TileOp::Center: return center_runs(a, elements / of.count, of.count, at(step.out));
      case TileOp::Product: return multiply(step, prepared_.weights[number]);
      case TileOp::Store: return store_rows(step);
      case TileOp::SumByGroup: return sum_by_group(step);
      case TileOp::SumOfAll: return sum_of_all(step);
      default: return add_outer_products(step);
    }
  }

  /// Calls body(an entry's row of the instruction's tensor, its row in `tile`, their width).
  template <class Stored, class Body>
  void for_each_row(const TileInstruction& step, Side side, T* tile, const Body& body) const {
    auto* const data = static_cast<Stored*>(step.of.data);
    const int32_t *own = (*own_)[static_cast<int>(side)],
                  *ahead = (*ahead_)[static_cast<int>(side)];
    with_row_length<std::conditional_t<std::is_same_v<Stored, T>, T, void>>(
        step.width, [&, rows = rows_](auto width) HWY_ATTR {
          constexpr int kPerLine = 64 / sizeof(Stored);
          for (int j = 0; j < rows; ++j) {
            for (int i = 0; i < width; i += kPerLine)
              prefetch_line(data + int64_t{ahead[j]} * width + i);
            body(data + int64_t{own[j]} * width, tile + int64_t{j} * width, width);
          }
        });
  }

  /// Calls body<Stored>() if rows of this type move in vectors, and returns whether they do.
  template <class Body>
  static bool with_vector_type(DType dtype, const Body& body) {
    if (accumulator_of(dtype) != dtype_of<T>()) return false;
    if constexpr (std::is_same_v<T, float>) {
      with_float_storage(dtype, body);
    } else {
      body.template operator()<T>();
    }
    return true;
  }

  template <class From, class To, class Width>
  static HWY_INLINE void copy_row(const From* from, To* to, Width width) {
    for_each_vector<T>(width, [&](auto d, int i) HWY_ATTR {
      if constexpr (std::is_same_v<From, To>) {
        hn::StoreU(hn::LoadU(d, from + i), d, to + i);
      } else {
        store(d, load(d, from + i), to + i);
      }
    });
  }

  HWY_NOINLINE void load_rows(const TileInstruction& step) const {
    T* out = at(step.out);
    const auto in_vectors = [&]<class Stored>() HWY_ATTR {
      for_each_row<Stored>(step, step.side, out, [](const Stored* row, T* to, auto width) HWY_ATTR {
        copy_row(row, to, width);
      });
    };
    if (step.side != Side::Shared && with_vector_type(step.dtype, in_vectors)) return;
    for (int j = 0; j < rows_; ++j, out += step.width) {
      const int64_t row = step.side == Side::Shared ? 0 : (*own_)[static_cast<int>(step.side)][j];
      if (step.dtype != DType::Int32) {
        upcast_elements(step.of.data, step.dtype, row * step.width, 1, step.width, out);
        continue;
      }
      const int32_t* named = static_cast<const int32_t*>(step.of.data) + row * step.width;
      for (int i = 0; i < step.width; ++i) out[i] = named[i] == entry(j) ? 1 : 0;
    }
  }

  HWY_NOINLINE void store_rows(const TileInstruction& step) const {
    T* values = at(step.of.in[0]);
    const auto in_vectors = [&]<class Stored>() HWY_ATTR {
      for_each_row<Stored>(step, Side::Entry, values,
                           [](Stored* row, const T* from, auto width)
                               HWY_ATTR { copy_row(from, row, width); });
    };
    if (with_vector_type(step.dtype, in_vectors)) return;
    for (int j = 0; j < rows_; ++j, values += step.width)
      downcast_elements(values, step.width, step.of.data, step.dtype, entry(j) * step.width, 1);
  }

  int64_t entry(int j) const { return (*own_)[static_cast<int>(Side::Entry)][j]; }

  void draw_factors(const TileInstruction& step) const {
    // Entries in their own order make one run.
    const int together = kernel_.entries.order == nullptr ? rows_ : 1;
    const int64_t length = int64_t{together} * step.width;
    float ones[kTile], kept[kTile];
    std::fill_n(ones, std::min(kTile, length), 1.0F);
    const auto scale = static_cast<T>(step.mask.exact_scale);
    T* out = at(step.out);
    for (int j = 0; j < rows_; j += together) {
      for (int64_t first = 0; first < length; first += kTile) {
        const int64_t count = std::min(kTile, length - first);
        step.mask.apply_to_tile(ones, entry(j) * step.width + first, count, kept);
        for (int64_t i = 0; i < count; ++i) *out++ = kept[i] != 0 ? scale : 0;
      }
    }
  }

  void apply_function(const TileInstruction& step, MapFunction function) const {
    const int64_t count = int64_t{rows_} * step.width;
    // Few rows of a shared value take little cache, and many make long loops.
    const int64_t shared_rows = step.width >= 128  ? 4
                                : step.width >= 32 ? 12
                                                   : TileKernel::kCpuRowUnit;
    function({at(step.out),
              {at(step.of.in[0]), at(step.of.in[1]), at(step.of.in[2])},
              count,
              step.shared_inputs != 0 ? shared_rows * step.width : count,
              step.shared_inputs});
  }

  void multiply(const TileInstruction& step, const void* weight) const {
    const TileOperands& of = step.of;
    const int64_t runs = step.width / of.count;
    const bool has_bias = step.shared_inputs != 0;
    TileProduct{dtype_of<T>(),
                rows_ * runs,
                of.count,
                of.inner,
                at(of.in[0]),
                of.inner,
                1,
                weight,
                0,
                at(step.out),
                of.count,
                at(of.in[1]),
                has_bias ? 0 : of.count,
                step.applies_relu}
        .multiply();
  }

  void add_outer_products(const TileInstruction& step) const {
    const TileOperands& of = step.of;
    T* sums = sums_ + step.out;
    TileProduct{dtype_of<T>(), of.count, of.inner, int64_t{rows_} * (step.width / of.count),
                at(of.in[0]),  1,        of.count, at(of.in[1]),
                of.inner,      sums,     of.shift, first_ == begin_ ? nullptr : sums,
                of.shift,      false}
        .multiply();
  }

  HWY_NOINLINE void sum_of_all(const TileInstruction& step) const {
    with_terms<T>(at(step.of.in[0]), at(step.of.in[1]), [&](const auto& read) HWY_ATTR {
      constexpr int kPart = TileKernel::kRowsOfPartialSum;
      const int64_t width = step.width;
      T* sums = sums_ + step.out;
      for_each_vector<T>(width, [&](auto d, int i) HWY_ATTR {
        auto total = hn::Zero(d);
        for (int first = 0; first < rows_; first += kPart) {
          auto part = hn::Zero(d);
          for (int j = first, end = std::min(first + kPart, rows_); j < end; ++j)
            part += read(d, j * width + i);
          total += part;
        }
        hn::StoreU(first_ != begin_ ? total + hn::LoadU(d, sums + i) : total, d, sums + i);
      });
    });
  }

  HWY_NOINLINE void sum_by_group(const TileInstruction& step) const {
    const int32_t* groups = (*own_)[static_cast<int>(kernel_.entries.sorted_side)];
    const int32_t* offsets = kernel_.entries.offsets;
    const auto read = [values = at(step.of.in[0])](auto d, int64_t i)
                          HWY_ATTR { return hn::LoadU(d, values + i); };
    with_row_length<T>(step.width, [&](auto width) HWY_ATTR {
      for (int j = 0; j < rows_;) {
        const int end = static_cast<int>(std::min<int64_t>(rows_, offsets[groups[j] + 1] - first_));
        const GroupSum<T> sum(step, kernel_.entries, groups[j], first_ + j, begin_, sums_);
        sum_down(read, int64_t{j} * width, end - j, width, sum.to, !sum.is_first);
        j = end;
      }
    });
  }

  const TileKernel& kernel_;
  const TilePreparation& prepared_;
  T *const memory_, *const sums_;
  /// Positions among the sorted entries.
  const int64_t begin_, end_;
  int64_t first_ = 0;
  int rows_ = 0;
  Indices indices_[2];
  Indices *own_ = indices_, *ahead_ = indices_ + 1;
};

void run_tile_task(const TileKernel& kernel, const TilePreparation& prepared, int64_t number,
                   int thread, bool is_first_of_thread) {
  with_real_type(kernel.compute_type, [&]<class T>() HWY_ATTR {
    TileTask<T> task(kernel, prepared, number, thread);
    if (is_first_of_thread) task.compute_shared();
    task.compute();
  });
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(run_tile_task);

void TileKernel::run_cpu() const {
  const TilePreparation prepared(*this);
  std::vector<int> tasks_done(max_task_threads());
  parallel_tasks(entries.tasks(), [&](int64_t task, int thread) {
    HWY_DYNAMIC_DISPATCH(run_tile_task)(*this, prepared, task, thread, tasks_done[thread]++ == 0);
  });
}

}  // namespace gnn::detail
#endif
