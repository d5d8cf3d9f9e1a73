// A block takes each tile of a task through all instructions, with a barrier after each. The values
// are in shared memory, or if they do not fit there, in a part of global memory that L2 holds.

#include "sparse/internal/expression_function.h"
#include "sparse/src/tiles/tile_products.cuh"

namespace gnn::detail {
namespace {

template <class T>
class TileBlock {
 public:
  __device__ explicit TileBlock(const TileKernel& kernel)
      : kernel_(kernel),
        indices_(static_cast<int32_t*>(block_memory())),
        memory_(
            kernel.is_on_chip
                ? reinterpret_cast<T*>(static_cast<char*>(block_memory()) + TileKernel::kIndexBytes)
                : static_cast<T*>(kernel.memory) + int64_t{blockIdx.x} * kernel.tile_elements),
        sums_(static_cast<T*>(kernel.task_sums) + blockIdx.x * kernel.sums_per_task),
        begin_(blockIdx.x * kernel.entries.per_task) {}

  // The first round computes what all entries share, in one row.
  __device__ void compute() {
    const int64_t end = smaller(begin_ + kernel_.entries.per_task, kernel_.entries.count);
    for (first_ = begin_ - kernel_.tile_rows; first_ < end; first_ += kernel_.tile_rows) {
      const bool is_shared = first_ < begin_;
      rows_ = is_shared ? 1 : static_cast<int>(smaller<int64_t>(kernel_.tile_rows, end - first_));
      if (!is_shared) locate();
      for (int i = is_shared ? 0 : kernel_.shared; i < (is_shared ? kernel_.shared : kernel_.size);
           ++i) {
        execute(kernel_[i]);
        __syncthreads();
      }
    }
  }

 private:
  template <class Body>
  __device__ __forceinline__ static void for_each(int count, const Body& body) {
    for (int i = static_cast<int>(threadIdx.x); i < count; i += kBlockThreads) body(i);
  }

  __device__ int32_t* indices(Side side) const {
    return indices_ + static_cast<int>(side) * TileKernel::kMaxTileRows;
  }
  __device__ T* at(int32_t place) const {
    return place != TileOperands::kNone ? memory_ + place : nullptr;
  }

  __device__ void locate() const {
    const TileEntries& entries = kernel_.entries;
    for_each(rows_, [&](int j) {
      const int32_t entry = indices(Side::Entry)[j] = entries.at(first_ + j);
      if (entries.index[0] != nullptr)
        indices(Side::Row)[j] = static_cast<int32_t>(entries.index[0][entry]);
      if (entries.index[1] != nullptr)
        indices(Side::Column)[j] = static_cast<int32_t>(entries.index[1][entry]);
    });
    __syncthreads();
  }

  /// Where element `i` of the tile is in a tensor with a row for each of that side.
  __device__ int64_t place_of(Side side, int i, int width) const {
    return side == Side::Shared ? i : int64_t{indices(side)[i / width]} * width + i % width;
  }

  __device__ void execute(const TileInstruction& step) const {
    const int width = step.width, elements = rows_ * width;
    if (step.op == TileOp::DropFactors) return draw_factors(step);
    const TileOperands& of = step.of;
    const T *a = at(of.in[0]), *b = at(of.in[1]);
    const auto term = [&](int i) { return b != nullptr ? a[i] * b[i] : a[i]; };
    T* out = step.op < TileOp::Store ? memory_ + step.out : sums_ + step.out;
    switch (step.op) {
      case TileOp::Load:
        return for_each(elements, [&](int i) {
          const int64_t place = place_of(step.side, i, width);
          out[i] = step.dtype != DType::Int32 ? load_as<T>(of.data, step.dtype, place)
                                              : T(static_cast<const int32_t*>(of.data)[place] ==
                                                  indices(Side::Entry)[i / width]);
        });
      case TileOp::Constant:
        return for_each(elements, [&](int i) { out[i] = static_cast<T>(of.constant); });
      case TileOp::Map: return apply_chosen(step, static_cast<expr::Function*>(nullptr));
      case TileOp::Repeat:
        return for_each(elements, [&](int i) {
          const T value = a[i / (of.count * of.inner) * of.inner + i % of.inner];
          out[i] = b != nullptr ? value * b[i] : value;
        });
      case TileOp::Sum:
        if (of.inner == 1) {
          return sum_runs(elements, of.count, term, [&](int run, int lane, int, T total) {
            if (lane == 0) out[run] = total;
          });
        }
        return for_each(elements, [&](int i) {
          out[i] =
              sum_down(term, i / of.inner * of.count * of.inner + i % of.inner, of.count, of.inner);
        });
      case TileOp::Window:
        return for_each(elements, [&](int i) {
          const int column = i % of.count + of.shift;
          out[i] = column >= 0 && column < of.inner ? a[i / of.count * of.inner + column] : T(0);
        });
      case TileOp::Center:
        return sum_runs(elements / of.count, of.count, term,
                        [&](int run, int lane, int lanes, T total) {
                          const T mean = total / static_cast<T>(of.count);
                          for (int i = run * of.count + lane; i < (run + 1) * of.count; i += lanes)
                            out[i] = a[i] - mean;
                        });
      case TileOp::Store:
        return for_each(elements, [&](int i) {
          store_as(of.data, step.dtype, place_of(Side::Entry, i, width), a[i]);
        });
      case TileOp::SumByGroup: return sum_by_group(step, term);
      case TileOp::SumOfAll:
        return for_each(width, [&](int i) {
          constexpr int kPart = TileKernel::kRowsOfPartialSum;
          T total = 0;
          for (int j = 0; j < rows_; j += kPart)
            total += sum_down(term, j * width + i, smaller(kPart, rows_ - j), width);
          out[i] = first_ != begin_ ? out[i] + total : total;
        });
      default:
        return run_product<T>(
            {step, elements / of.count, a, b, out, memory_ + kernel_.value_elements},
            first_ != begin_);
    }
  }

  template <class Term>
  __device__ __forceinline__ static T sum_down(const Term& term, int first, int count, int stride) {
    T total = term(first);
    for (int i = 1; i < count; ++i) total += term(first + i * stride);
    return total;
  }

  /// A few lanes add up each run, and then all of them call finish(run, lane, lanes, total).
  template <class Term, class Finish>
  __device__ __forceinline__ static void sum_runs(int runs, int count, const Term& term,
                                                  const Finish& finish) {
    int lanes = 1;
    while (lanes < kWarpLanes && 4 * lanes < count) lanes *= 2;
    const int thread = static_cast<int>(threadIdx.x), lane = thread % lanes;
    // A warp stays together for its shuffles.
    for (int first = thread / kWarpLanes * kWarpLanes / lanes; first < runs;
         first += kBlockThreads / lanes) {
      const int run = first + thread % kWarpLanes / lanes;
      T total = 0;
      for (int i = lane; run < runs && i < count; i += lanes) total += term(run * count + i);
      total = warp_reduce(total, lanes, functor::Add());
      if (run < runs) finish(run, lane, lanes, total);
    }
  }

  template <class Term>
  __device__ __forceinline__ void sum_by_group(const TileInstruction& step,
                                               const Term& term) const {
    const int32_t* groups = indices(kernel_.entries.sorted_side);
    for_each(rows_ * step.width, [&](int i) {
      const int j = i / step.width;
      if (j > 0 && groups[j - 1] == groups[j]) return;
      const auto end = static_cast<int>(
          smaller<int64_t>(rows_, kernel_.entries.offsets[groups[j] + 1] - first_));
      const GroupSum<T> sum(step, kernel_.entries, groups[j], first_ + j, begin_, sums_);
      T& total = sum.to[i % step.width];
      total = sum_down(term, i, end - j, step.width) + (sum.is_first ? T(0) : total);
    });
  }

  __device__ __noinline__ void draw_factors(const TileInstruction& step) const {
    const RandomKey key = step.mask.key.resolved();
    for_each(rows_ * step.width, [&](int i) {
      const int64_t place = place_of(Side::Entry, i, step.width);
      const uint32_t drawn = DropMask::draw(philox(key, place / DropMask::kPerBlock),
                                            static_cast<int>(place % DropMask::kPerBlock));
      memory_[step.out + i] =
          drawn < step.mask.drop_below ? T(0) : static_cast<T>(step.mask.exact_scale);
    });
  }

  template <class F>
  __device__ __noinline__ void apply(const TileInstruction& step) const {
    const auto input = [&](int number, int i) {
      if (number >= kArity<F>) return T(0);
      return memory_[step.of.in[number] +
                     ((step.shared_inputs >> number & 1) != 0 ? i % step.width : i)];
    };
    for_each(rows_ * step.width, [&](int i) {
      memory_[step.out + i] =
          static_cast<T>(call_functor(F(), input(0, i), input(1, i), input(2, i)));
    });
  }

  template <class... F>
  __device__ __forceinline__ void apply_chosen(const TileInstruction& step,
                                               std::variant<F...>*) const {
    int number = 0;
    ((number++ == step.function ? apply<F>(step) : void()), ...);
  }

  const TileKernel& kernel_;
  int32_t* const indices_;
  T *const memory_, *const sums_;
  const int64_t begin_;
  int64_t first_ = 0;
  int rows_ = 0;
};

template <class T>
__global__ void __launch_bounds__(kBlockThreads, 2)
    tile_kernel(const __grid_constant__ TileKernel kernel) {
  TileBlock<T>(kernel).compute();
}

// Each result has a layer of the grid.
template <class T>
__global__ void join_tasks_kernel(const __grid_constant__ JoinTasksKernel join) {
  const JoinTasksKernel::Result& result = join.results[blockIdx.y];
  for (int64_t i = thread_index(); i < result.rows * result.width;
       i += int64_t{gridDim.x} * kBlockThreads) {
    const int64_t row = i / result.width;
    const JoinTasksKernel::Tasks tasks = join.tasks_of(result, row);
    if (tasks.has_own_sum && tasks.begin == tasks.end && result.of_groups == result.out) continue;
    T total = tasks.has_own_sum ? static_cast<const T*>(result.of_groups)[i] : T(0);
    for (int64_t task = tasks.begin; task < tasks.end; ++task)
      total += join.sums_of<T>(result, task, row)[i % result.width];
    store_as(result.out, result.dtype, i, total);
  }
}

__global__ void list_instructions_kernel(const __grid_constant__ ListInstructionsKernel list) {
  if (thread_index() < list.count) list(thread_index());
}

}  // namespace

int TileKernel::shared_memory() { return shared_memory_limit(); }

void TileKernel::run_cuda() const {
  with_real_type(compute_type, [&]<class T>() {
    const int bytes = kIndexBytes + (is_on_chip ? tile_elements * static_cast<int>(sizeof(T)) : 0);
    launch_with_memory(tile_kernel<T>, entries.tasks(), bytes, *this);
  });
}

void ListInstructionsKernel::run_cuda() const { launch(list_instructions_kernel, count, *this); }

void JoinTasksKernel::run_cuda() const {
  constexpr int64_t kMostThreads = 1 << 18;
  int64_t threads = 0;
  for (int i = 0; i < size; ++i) threads = std::max(threads, results[i].rows * results[i].width);
  with_real_type(compute_type, [&]<class T>() {
    launch_layers(join_tasks_kernel<T>, std::min(threads, kMostThreads), size, *this);
  });
}

}  // namespace gnn::detail
