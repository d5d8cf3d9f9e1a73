// Cuts a product into blocks, one thread to a block. Half types are upcast a block at a time, so
// they run on any CPU; one that multiplies bf16 itself gets whole blocks as they are. No cut that
// changes the order of a sum depends on the thread count.

#include <array>

#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/core/thread_scratch.h"
#include "gnn/src/ops/matmul/bf16_product.h"
#include "gnn/src/ops/matmul/gemm_block.h"
#include "gnn/src/ops/matmul/matmul_kernel.h"

namespace gnn::detail {
namespace {

struct Range {
  int64_t begin, size;
};

/// One side of the product, in blocks.
struct Cut {
  int64_t length, block;

  int64_t count() const { return ceil_div(length, block); }
  int64_t longest() const { return std::min(length, block); }
  Range operator[](int64_t index) const {
    return {index * block, std::min(block, length - index * block)};
  }
};

struct Blocking {
  /// oneDNN compiles a kernel for each shape, so its blocks are all alike.
  static constexpr int64_t kNativeBlock = 512;
  /// The right factor's block then takes 256 KB, which any L2 holds.
  static constexpr int64_t kColumns = 256, kDepth = 256;
  static constexpr int64_t kTaskProducts = int64_t{1} << 17;

  bool is_native;
  Cut rows, columns, depth;
  int64_t splits = 1;

  explicit Blocking(const GemmKernel& gemm)
      : is_native(gemm.dtype == DType::BFloat16 && has_native_bf16()),
        rows{gemm.m, is_native ? kNativeBlock : kLongestBlock},
        columns{gemm.n, is_native ? kNativeBlock : kColumns},
        depth{gemm.k, is_native ? kNativeBlock : kDepth} {
    // A weight's gradient has few blocks and a long sum: the threads share the sum instead.
    constexpr int64_t kMaxPartialBlocks = 48;
    const int64_t blocks = gemm.batch * rows.count() * columns.count();
    if (gemm.k > 2 * std::max(gemm.m, gemm.n)) {
      splits = std::max<int64_t>(1, std::min(kMaxPartialBlocks / blocks, depth.count() / 2));
    }
    if (is_native || splits > 1) return;
    // A block of rows packs the right factor anew, unless that is a single block.
    const bool is_packed_once = gemm.batch * columns.count() * depth.count() == 1;
    const int64_t wanted = ceil_div(int64_t{max_task_threads()} * (is_packed_once ? 8 : 2),
                                    gemm.batch * columns.count());
    const int64_t fewest = std::max<int64_t>(48, kTaskProducts / (columns.longest() * gemm.k));
    const int64_t even = std::max(fewest, ceil_div(gemm.m, std::max(wanted, rows.count())));
    rows.block = std::min(kLongestBlock, ceil_div(even, kStripRows) * kStripRows);
  }
};

class BlockedProduct : Blocking {
 public:
  explicit BlockedProduct(const GemmKernel& gemm)
      : Blocking(gemm),
        gemm_(gemm),
        blocks_(gemm.batch * rows.count() * columns.count()),
        sum_floats_(is_half(gemm.dtype) || splits > 1 ? rows.longest() * columns.longest() : 0),
        panels_(packed_floats(depth.longest(), columns.longest())),
        left_(packed_floats(depth.longest(), gemm.a.transposed ? rows.longest() : 0)),
        sums_(splits > 1 ? 0 : sum_floats_),
        split_sums_(empty({splits > 1 ? blocks_ * splits : 0, sum_floats_})),
        first_split_sum_(address<float>(split_sums_)),
        packed_(max_task_threads()) {}

  void run() {
    const auto each = [&](int64_t tasks, int64_t products, const auto& body) {
      parallel_tasks(tasks, std::max<int64_t>(1, kTaskProducts / products), body);
    };
    const int64_t area = rows.longest() * columns.longest();
    each(blocks_ * splits, area * ceil_div(gemm_.k, splits),
         [&](int64_t task, int thread) { multiply(task, thread); });
    if (splits == 1) return;
    const Cut strips{rows.longest(), 2 * kStripRows};
    each(blocks_ * strips.count(), 8 * strips.block * columns.longest() * splits,
         [&](int64_t task, int) {
           join_splits(task / strips.count(), strips[task % strips.count()]);
         });
  }

 private:
  /// A block's first element, rows and columns. The matrices of a batch may overlap.
  using Extent = std::array<int64_t, 3>;

  struct Place {
    int64_t item;
    Range rows, columns;
  };

  Place place_of(int64_t block) const {
    return {block / (rows.count() * columns.count()), rows[block / columns.count() % rows.count()],
            columns[block % columns.count()]};
  }

  int64_t first_result(const Place& place) const {
    return (place.item * gemm_.m + place.rows.begin) * gemm_.n + place.columns.begin;
  }

  MatrixBlock block_of(const GemmOperand& matrix, int64_t item, Range down, Range across) const {
    const int64_t first = matrix.transposed ? across.begin * matrix.leading + down.begin
                                            : down.begin * matrix.leading + across.begin;
    return {matrix.data,       gemm_.dtype,    item * matrix.batch_stride + first,
            matrix.transposed, matrix.leading, down.size,
            across.size};
  }

  void multiply(int64_t task, int thread) {
    const Place place = place_of(task / splits);
    const bool in_place = sum_floats_ == 0;
    float* sums = in_place     ? static_cast<float*>(gemm_.out) + first_result(place)
                  : splits > 1 ? first_split_sum_ + task * sum_floats_
                               : sums_.of(thread);
    const int64_t leading = in_place ? gemm_.n : place.columns.size;
    const int64_t begin = task % splits * depth.count() / splits;
    const int64_t end = (task % splits + 1) * depth.count() / splits;
    for (int64_t step = begin; step < end; ++step) {
      const bool finishes = splits == 1 && step + 1 == end;
      const MatrixBlock b = block_of(gemm_.b, place.item, depth[step], place.columns);
      if (multiply_natively(block_of(gemm_.a, place.item, place.rows, depth[step]), b, sums,
                            step != begin)) {
        if (finishes) finish(place, sums, leading);
        continue;
      }
      const Extent wanted = {b.first, b.rows, b.columns};
      if (std::exchange(packed_[thread], wanted) != wanted)
        pack_right_factor(b, panels_.of(thread));
      // A few strips at a time, so that they are finished while they are in L1.
      const Cut strips{place.rows.size, finishes && !gemm_.a.transposed
                                            ? kStripRows * ceil_div(512, place.columns.size)
                                            : place.rows.size};
      for (int64_t i = 0; i < strips.count(); ++i) {
        const Place part{
            place.item, {place.rows.begin + strips[i].begin, strips[i].size}, place.columns};
        float* first = sums + strips[i].begin * leading;
        BlockProduct{block_of(gemm_.a, place.item, part.rows, depth[step]),
                     panels_.of(thread),
                     place.columns.size,
                     first,
                     leading,
                     step != begin,
                     left_.of(thread)}
            .multiply();
        if (finishes) finish(part, first, leading);
      }
    }
  }

  // The last block's size changes from batch to batch, and so is not worth a kernel of its own.
  bool multiply_natively(const MatrixBlock& a, const MatrixBlock& b, float* sums, bool adds) const {
    // Nodes are the rows, but for a weight's gradient, whose first factor is transposed.
    if (!is_native || (a.transposed ? a.columns : a.rows) != kNativeBlock) return false;
    const auto matrix = [](const MatrixBlock& block) {
      return Bf16Product::Matrix{static_cast<const BFloat16*>(block.data) + block.first,
                                 block.transposed, block.leading};
    };
    return Bf16Product{a.rows, b.columns, a.columns, matrix(a), matrix(b), sums, adds}.multiply();
  }

  void join_splits(int64_t block, Range strip) const {
    Place place = place_of(block);
    place.rows = {place.rows.begin + strip.begin,
                  std::min(strip.size, place.rows.size - strip.begin)};
    if (place.rows.size <= 0) return;
    float* sums =
        first_split_sum_ + block * splits * sum_floats_ + strip.begin * place.columns.size;
    for (int64_t split = 1; split < splits; ++split) {
      add_to(sums, sums + split * sum_floats_, place.rows.size * place.columns.size);
    }
    finish(place, sums, place.columns.size);
  }

  void finish(const Place& place, float* sums, int64_t leading) const {
    const int64_t width = place.columns.size;
    if (gemm_.bias != nullptr) {
      const Epilogue add_bias{.bias = static_cast<const float*>(gemm_.bias) + place.columns.begin,
                              .bias_width = width};
      const int64_t together = leading == width ? place.rows.size : 1;
      for (int64_t row = 0; row < place.rows.size; row += together) {
        add_bias.apply(sums + row * leading, DType::Float32, 0, together * width);
      }
    }
    const int64_t together = width == gemm_.n ? place.rows.size : 1;
    for (int64_t row = 0; row < place.rows.size; row += together) {
      const int64_t first = first_result(place) + row * gemm_.n;
      if (sum_floats_ > 0)
        downcast_elements(sums + row * leading, together * width, gemm_.out, gemm_.dtype, first, 1);
      gemm_.epilogue.apply(gemm_.out, gemm_.dtype, first, together * width);
    }
  }

  static void add_to(float* __restrict sums, const float* __restrict terms, int64_t count) {
    for (int64_t i = 0; i < count; ++i) sums[i] += terms[i];
  }

  const GemmKernel& gemm_;
  const int64_t blocks_, sum_floats_;
  const ThreadScratch panels_, left_, sums_;
  const Tensor split_sums_;
  float* const first_split_sum_;
  /// The block of the right factor that each thread has packed.
  std::vector<Extent> packed_;
};

}  // namespace

void GemmKernel::run_cpu() const {
  dtype == DType::Float64 ? multiply_doubles(*this) : BlockedProduct(*this).run();
}

}  // namespace gnn::detail
