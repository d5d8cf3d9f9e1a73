// oneDNN's sgemm on blocks, one thread to a block. Half types are widened a block at a time, so
// they run on any CPU; the blocks stay in L2 between conversion, product and bias. A CPU that
// multiplies bf16 itself gets whole blocks as they are.

#include <dnnl.h>
#include <gnn/core/tensor.h>
#include <omp.h>

#include <atomic>
#include <csignal>

#include "gnn/src/backend/parallel.h"
#include "gnn/src/backend/tiles.h"
#include "gnn/src/core/tensor_impl.h"
#include "gnn/src/ops/bf16_product.h"
#include "gnn/src/ops/matmul_kernel.h"

namespace gnn::detail {
namespace {

constexpr int64_t kBlock = 512;
constexpr int64_t kParallelWork = int64_t{1} << 19;

struct Range {
  int64_t begin, size;
};

Range block_of(int64_t index, int64_t length) {
  return {index * kBlock, std::min(kBlock, length - index * kBlock)};
}

struct FloatBlock {
  const float* data;
  char transpose;
  int64_t leading;
};

FloatBlock float_block(const GemmOperand& matrix, DType dtype, int64_t item, Range rows,
                       Range columns, float* buffer) {
  if (matrix.transposed) std::swap(rows, columns);
  const int64_t first = item * matrix.batch_stride + rows.begin * matrix.leading + columns.begin;
  const char transpose = matrix.transposed ? 'T' : 'N';
  if (dtype == DType::Float32) {
    return {static_cast<const float*>(matrix.data) + first, transpose, matrix.leading};
  }
  if (columns.size == matrix.leading) {
    widen(matrix.data, dtype, first, 1, rows.size * columns.size, buffer);
  } else {
    for (int64_t row = 0; row < rows.size; ++row) {
      widen(matrix.data, dtype, first + row * matrix.leading, 1, columns.size,
            buffer + row * columns.size);
    }
  }
  return {buffer, transpose, columns.size};
}

/// In a long sum, oneDNN's kernels point the stack at a buffer on the heap. A signal handler of the
/// program's would then run there, and overwrite what lies below it.
class SignalsHeld {
 public:
  explicit SignalsHeld(int64_t depth) : held_(depth > kDepthOnStack) {
    if (!held_) return;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous_);
  }
  ~SignalsHeld() {
    if (held_) pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
  }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;

 private:
  static constexpr int64_t kDepthOnStack = 32;

  bool held_;
  sigset_t previous_ = {};
};

class BlockedProduct {
 public:
  explicit BlockedProduct(const GemmKernel& gemm)
      : gemm_(gemm),
        row_blocks_(ceil_div(gemm.m, kBlock)),
        column_blocks_(ceil_div(gemm.n, kBlock)),
        depth_blocks_(ceil_div(gemm.k, kBlock)),
        blocks_(gemm.batch * row_blocks_ * column_blocks_),
        threads_(gemm.batch * gemm.m * gemm.n * gemm.k < kParallelWork ? 1 : omp_get_max_threads()),
        // A weight's gradient has few blocks and a long sum: the threads share the sum instead.
        splits_(std::clamp<int64_t>(threads_ / blocks_, 1, depth_blocks_)),
        a_floats_(is_half(gemm.dtype) ? block_floats(gemm.m, gemm.k) : 0),
        b_floats_(is_half(gemm.dtype) ? block_floats(gemm.k, gemm.n) : 0),
        sum_floats_(is_half(gemm.dtype) || splits_ > 1 ? block_floats(gemm.m, gemm.n) : 0),
        inputs_(empty({threads_, a_floats_ + b_floats_})),
        sums_(empty({splits_ > 1 ? blocks_ * splits_ : threads_, sum_floats_})) {}

  void run() {
    // Inside a team, even a team of one, oneDNN must start no threads of its own.
#pragma omp parallel num_threads(std::min(threads_, blocks_* splits_))
    {
      omp_set_num_threads(1);
#pragma omp for schedule(dynamic)
      for (int64_t task = 0; task < blocks_ * splits_; ++task) multiply(task);
      if (splits_ > 1) {
#pragma omp for
        for (int64_t block = 0; block < blocks_; ++block) join_splits(block);
      }
    }
    if (status_ == dnnl_out_of_memory) {
      throw OutOfMemory(
          fmt::format("matmul: the host has no room for oneDNN's buffers for [{}, {}] by [{}, {}]; "
                      "use a smaller graph or model, or fewer threads",
                      gemm_.m, gemm_.k, gemm_.k, gemm_.n));
    }
    GNN_CHECK(status_ == dnnl_success, "matmul", "oneDNN could not multiply [{}, {}] by [{}, {}]",
              gemm_.m, gemm_.k, gemm_.k, gemm_.n);
  }

 private:
  struct Place {
    int64_t item;
    Range rows, columns;
    int64_t first;  ///< in the output
  };

  static int64_t block_floats(int64_t rows, int64_t columns) {
    return std::min(rows, kBlock) * std::min(columns, kBlock);
  }

  Place place_of(int64_t block) const {
    const int64_t item = block / (row_blocks_ * column_blocks_);
    const Range rows = block_of(block / column_blocks_ % row_blocks_, gemm_.m);
    const Range columns = block_of(block % column_blocks_, gemm_.n);
    return {item, rows, columns, (item * gemm_.m + rows.begin) * gemm_.n + columns.begin};
  }

  void multiply(int64_t task) {
    const Place place = place_of(task / splits_);
    const int thread = omp_get_thread_num();
    float* buffers = address<float>(inputs_) + thread * (a_floats_ + b_floats_);
    const bool in_place = sum_floats_ == 0;
    float* sums = in_place ? static_cast<float*>(gemm_.out) + place.first
                           : address<float>(sums_) + (splits_ > 1 ? task : thread) * sum_floats_;
    const int64_t leading = in_place ? gemm_.n : place.columns.size;
    const int64_t begin = task % splits_ * depth_blocks_ / splits_;
    const int64_t end = (task % splits_ + 1) * depth_blocks_ / splits_;
    for (int64_t step = begin; step < end; ++step) {
      const Range depth = block_of(step, gemm_.k);
      const SignalsHeld held(depth.size);
      if (multiply_natively(place, depth, sums, step != begin)) continue;
      const FloatBlock a =
          float_block(gemm_.a, gemm_.dtype, place.item, place.rows, depth, buffers);
      const FloatBlock b =
          float_block(gemm_.b, gemm_.dtype, place.item, depth, place.columns, buffers + a_floats_);
      const dnnl_status_t status =
          dnnl_sgemm(a.transpose, b.transpose, place.rows.size, place.columns.size, depth.size, 1,
                     a.data, a.leading, b.data, b.leading, step == begin ? 0 : 1, sums, leading);
      if (status != dnnl_success) status_ = status;
    }
    if (splits_ == 1) finish(place, sums, leading);
  }

  // The last block's size changes from batch to batch, and so is not worth a kernel of its own.
  bool multiply_natively(const Place& place, Range depth, float* sums, bool adds) const {
    // Nodes are the rows, but for a weight's gradient, whose first factor is transposed.
    const bool is_whole = (gemm_.a.transposed ? depth.size : place.rows.size) == kBlock;
    if (gemm_.dtype != DType::BFloat16 || !is_whole || !has_native_bf16()) return false;
    const auto block = [&](const GemmOperand& matrix, int64_t row, int64_t column) {
      if (matrix.transposed) std::swap(row, column);
      const int64_t first = place.item * matrix.batch_stride + row * matrix.leading + column;
      return Bf16Product::Matrix{static_cast<const BFloat16*>(matrix.data) + first,
                                 matrix.transposed, matrix.leading};
    };
    return Bf16Product{place.rows.size,
                       place.columns.size,
                       depth.size,
                       block(gemm_.a, place.rows.begin, depth.begin),
                       block(gemm_.b, depth.begin, place.columns.begin),
                       sums,
                       adds}
        .multiply();
  }

  void join_splits(int64_t block) const {
    const Place place = place_of(block);
    float* sums = address<float>(sums_) + block * splits_ * sum_floats_;
    for (int64_t split = 1; split < splits_; ++split) {
      add_to(sums, sums + split * sum_floats_, place.rows.size * place.columns.size);
    }
    finish(place, sums, place.columns.size);
  }

  void finish(const Place& place, float* sums, int64_t leading) const {
    const int64_t width = place.columns.size;
    for (int64_t row = 0; gemm_.bias != nullptr && row < place.rows.size; ++row) {
      add_to(sums + row * leading, gemm_.bias + place.columns.begin, width);
    }
    if (sum_floats_ == 0) return;
    if (width == gemm_.n) {
      return narrow(sums, place.rows.size * width, gemm_.out, gemm_.dtype, place.first, 1);
    }
    for (int64_t row = 0; row < place.rows.size; ++row) {
      narrow(sums + row * width, width, gemm_.out, gemm_.dtype, place.first + row * gemm_.n, 1);
    }
  }

  static void add_to(float* __restrict sums, const float* __restrict terms, int64_t count) {
    for (int64_t i = 0; i < count; ++i) sums[i] += terms[i];
  }

  const GemmKernel& gemm_;
  const int64_t row_blocks_, column_blocks_, depth_blocks_, blocks_;
  const int64_t threads_, splits_;
  const int64_t a_floats_, b_floats_, sum_floats_;
  const Tensor inputs_, sums_;
  std::atomic<dnnl_status_t> status_ = dnnl_success;
};

}  // namespace

void GemmKernel::run_cpu() const { BlockedProduct(*this).run(); }

}  // namespace gnn::detail
