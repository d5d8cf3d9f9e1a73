#pragma once

// An expression graph as kernels see it. The entries are cut into tasks, which depend only on their
// number and on the graph. A thread on the CPU, or a block on a GPU, takes a task's entries through
// all instructions, a tile at a time. Each task has sums of its own, which are then added in order.

#include "gnn/internal/ops/random_kernel.h"
#include "sparse/internal/expression_program.h"

namespace gnn::detail {

/// The first ones are those of expr::Op.
enum class TileOp : uint8_t {
  Load,
  Constant,
  DropFactors,
  Map,
  Repeat,  ///< times a second input, if it has one
  Sum,     ///< likewise
  Window,
  Center,
  Product,  ///< plus a second input, if it has one
  // These make results.
  Store,
  SumByGroup,
  SumOfAll,  ///< of its input times a second one, if it has one
  Outer,     ///< [count, inner]
};

struct TileOperands {
  static constexpr int32_t kNone = -1;

  /// Where in the tile's memory the inputs are, each as [entries, its width].
  int32_t in[3] = {kNone, kNone, kNone};
  /// As in expr::Node. For Product and Outer, `shift` is the distance between the matrix's rows.
  int32_t count = 1, inner = 1, shift = 0;
  union {
    void* data = nullptr;
    double constant;
  };
};

struct TileInstruction {
  TileOp op = TileOp::Constant;
  Side side = Side::Shared;
  DType dtype = DType::Float32;
  uint8_t function = 0;  ///< its index in expr::Function
  /// A bit for each input that is the same for all entries. Only Map and Product's addend take
  /// such.
  uint8_t shared_inputs = 0;
  bool is_transposed = false, applies_relu = false, uses_tensor_cores = false;
  /// Of its value. For a result, that of its first input.
  int32_t width = 0;
  /// In the tile's memory, or for a result in the task's sums.
  int32_t out = 0;
  union {
    TileOperands of = {};
    DropMask mask;
  };
};

/// The entries in the order in which they are computed.
struct TileEntries {
  int64_t count;
  int64_t per_task;
  const int64_t* index[2];  ///< each entry's row and column, or null
  /// If there is a SumByGroup: the side of its groups, by which the entries are sorted.
  Side sorted_side;
  const int32_t *order, *offsets;

  GNN_HOST_DEVICE int64_t tasks() const { return ceil_div(count, per_task); }
  GNN_HOST_DEVICE int32_t at(int64_t position) const {
    return order != nullptr ? order[position] : static_cast<int32_t>(position);
  }
};

/// Where the sum of a run of one group's entries goes. The task in which the group starts adds to
/// the result, and any later one to a carry among its own sums.
template <class T>
struct GroupSum {
  T* to;
  bool is_first;

  GNN_HOST_DEVICE GroupSum(const TileInstruction& sum, const TileEntries& entries, int64_t group,
                           int64_t position, int64_t task_begin, T* task_sums) {
    const int64_t start = entries.offsets[group];
    to =
        start < task_begin ? task_sums + sum.out : static_cast<T*>(sum.of.data) + group * sum.width;
    is_first = position == start || position == task_begin;
  }
};

struct TileKernel {
  /// A GPU's kernel takes 4 KB of arguments. Further instructions are in its memory.
  static constexpr int kListed = 70;
  /// The rows that the CPU keeps of a shared value, and the number that divides its tiles' rows.
  static constexpr int kCpuRowUnit = 24;
  /// The same two on a GPU are 1 and this.
  static constexpr int kGpuRowUnit = 16;
  static constexpr int kMaxTileRows = 256;
  /// SumOfAll adds this many rows by themselves first, which keeps its rounding error small.
  static constexpr int kRowsOfPartialSum = 16;
  /// What a GPU's block needs besides its values: the entries' indices, and a piece of a weight.
  static constexpr int kIndexBytes = 3 * kMaxTileRows * sizeof(int32_t);
  static constexpr int kWeightPiece = 32 * 65;

  TileEntries entries;
  DType compute_type;
  /// Whether the values are in a GPU's shared memory, and not in `memory`.
  bool is_on_chip;
  /// The first `shared` instructions compute what is the same for all entries.
  int32_t size, shared;
  int32_t tile_rows;
  /// In elements. On a GPU, a product's staged operands come after the values.
  int32_t value_elements, tile_elements;
  void* memory;  ///< [threads or tasks, tile_elements]
  void* task_sums;
  int64_t sums_per_task;
  const TileInstruction* unlisted;
  TileInstruction listed[kListed];

  GNN_HOST_DEVICE const TileInstruction& operator[](int i) const {
    return i < kListed ? listed[i] : unlisted[i - kListed];
  }

  /// Of a block on the current GPU.
  static int shared_memory();
  void run_cpu() const;
  void run_cuda() const;
};

/// Puts instructions in a GPU's memory. Unlike a copy from the host, it can be captured.
struct ListInstructionsKernel {
  TileInstruction* out;
  int64_t count;
  TileInstruction instructions[TileKernel::kListed];

  GNN_HOST_DEVICE void operator()(int64_t i) const { out[i] = instructions[i]; }

  void run_cpu() const;
  void run_cuda() const;
};

/// Joins the tasks' sums into results.
struct JoinTasksKernel {
  static constexpr int kMaxResults = 64;

  struct Result {
    void* out;
    DType dtype;
    /// For sums by group: what the tasks have left for each. It may be `out`.
    const void* of_groups;
    int64_t rows;
    int32_t width;
    /// In a task's sums.
    int32_t first, leading;
  };

  TileEntries entries;
  DType compute_type;
  const void* task_sums;
  int64_t sums_per_task;
  int size = 0;
  Result results[kMaxResults] = {};

  /// The tasks [begin, end) whose sums a row of a result takes.
  struct Tasks {
    int64_t begin, end;
    bool has_own_sum;
  };
  GNN_HOST_DEVICE Tasks tasks_of(const Result& result, int64_t row) const {
    if (result.of_groups == nullptr) return {0, entries.tasks(), false};
    const uint32_t begin = entries.offsets[row], end = entries.offsets[row + 1];
    const auto per_task = static_cast<uint32_t>(entries.per_task);
    if (begin == end) return {0, 0, false};
    return {begin / per_task + 1, (end - 1) / per_task + 1, true};
  }
  template <class T>
  GNN_HOST_DEVICE const T* sums_of(const Result& result, int64_t task, int64_t row) const {
    return static_cast<const T*>(task_sums) + task * sums_per_task + result.first +
           row * result.leading;
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
