#pragma once

#include <gnn/sparse/pattern.h>

#include <optional>

#include "gnn/internal/ops/random_kernel.h"

namespace gnn::detail {

/// The operands of attention over a pattern whose columns send and whose rows receive:
///
///     score = leaky_relu(source_vector · values[column] + target_vector · targets[row] + of_edges)
///
/// for each head. The three terms are optional, but the second needs the first.
struct Attention {
  Tensor values;         ///< [columns, heads, width]
  Tensor source_vector;  ///< heads * width elements
  Tensor targets;        ///< [rows, heads, width]; undefined if they are the values
  Tensor target_vector;
  Tensor of_edges;  ///< [entries, heads]
  double negative_slope = 1;
  /// Of the weights.
  std::optional<DropMask> mask = {};
  /// If the entries are some of a larger graph's, their places there, by which the mask goes.
  Tensor entry_ids = {};
};

/// [rows, heads, width]: the values, weighed by the softmax of the scores over each row. It keeps
/// the weights sorted by row, and reads each row of the result's gradient once for both gradients.
/// It computes in fp32.
Tensor attend(const SparsePattern& pattern, const Attention& attention);

/// The weights of attend(), upcast and in the entries' own order, from plain ops.
Tensor attention_weights(const SparsePattern& pattern, const Attention& attention);

}  // namespace gnn::detail
