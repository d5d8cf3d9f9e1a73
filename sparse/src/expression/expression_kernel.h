#pragma once

#include <gnn/sparse/reduce.h>

#include "gnn/internal/indexing/csr_view.h"
#include "sparse/internal/expression_program.h"

namespace gnn::detail {

/// Whether a maximum or minimum gives up `best` for a later value. The first of equals stays, and
/// so does the first NaN.
template <class T>
GNN_HOST_DEVICE bool replaces(bool is_max, T value, T best) {
  return (is_max ? value > best : value < best) | ((value != value) & (best == best));  // NOLINT
}

GNN_HOST_DEVICE bool is_extremum(Reduce reduce) {
  return reduce == Reduce::Max || reduce == Reduce::Min;
}

/// Joins a value that is not its row's first into `total`, and notes in `best_entry` whose it is.
template <class T>
GNN_HOST_DEVICE void reduce_value(Reduce reduce, T value, int32_t entry, T& total,
                                  int32_t& best_entry) {
  if (!is_extremum(reduce)) {
    total = reduce == Reduce::Prod ? total * value : total + value;
  } else if (replaces(reduce == Reduce::Max, value, total)) {
    total = value;
    best_entry = entry;
  }
}

/// out[row] = the reduction of the expression over the row's entries.
struct ReduceExpressionKernel {
  ExpressionProgram program;
  Reduce reduce;
  CsrView csr;
  const int32_t* order;  ///< the entry at each sorted position; null if they are sorted
  const int64_t* row;    ///< of each entry
  void* out;
  DType dtype;
  /// For an extremum, else null: the entry that gave each result, or csr.entries in an empty row.
  int32_t* argmax;
  /// [chunks, width]
  float* partial_totals;
  int32_t* partial_argmax;

  GNN_HOST_DEVICE int32_t entry(int32_t k) const { return order != nullptr ? order[k] : k; }
  GNN_HOST_DEVICE float empty_total() const { return reduce == Reduce::Prod ? 1 : 0; }
  GNN_HOST_DEVICE float divisor(int32_t length) const {
    return reduce == Reduce::Mean && length > 0 ? static_cast<float>(length) : 1.0F;
  }

  /// Finishes element `i` of the [long_rows, width] results that were cut into chunks.
  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t width = program.width;
    const int64_t slot = i / width;
    const int64_t first = csr.first_chunk[slot] * width + i % width;
    float total = partial_totals[first];
    int32_t best_entry = argmax != nullptr ? partial_argmax[first] : 0;
    for (int64_t c = first + width; c < csr.first_chunk[slot + 1] * width; c += width) {
      reduce_value(reduce, partial_totals[c], argmax != nullptr ? partial_argmax[c] : 0, total,
                   best_entry);
    }
    const int64_t result = csr.long_row[slot] * width + i % width;
    store_as(out, dtype, result, total / divisor(csr.length(csr.long_row[slot])));
    if (argmax != nullptr) argmax[result] = best_entry;
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// out[entry] = the expression, with each `group` of neighbouring features added up.
struct MapExpressionKernel {
  ExpressionProgram program;
  int64_t entries;
  const int64_t* row;
  const int64_t* column;  ///< null if the entries have none
  int32_t group;
  void* out;
  DType dtype;

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
