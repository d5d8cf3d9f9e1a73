#pragma once

// The arguments and the result of MessagePassing::attend.

#include <gnn/sparse/edge_index.h>

namespace gnn {

/// What attention weighs, and the terms of its scores. For each head, the edge j -> i has
///
///     score = leaky_relu(source_vector · values[j] + target_vector · targets[i] + of_edges[j ->
///     i])
///
/// Any of the three terms may be left out, but the second needs the first, and one must remain.
struct AttentionTerms {
  Tensor values;              ///< [senders, heads, width]
  Tensor source_vector = {};  ///< [heads, width] or [1, heads, width]
  Tensor targets = {};        ///< [receivers, heads, width]; by default the values
  Tensor target_vector = {};  ///< shaped as source_vector
  Tensor of_edges = {};       ///< [E, heads]: any score of your own
  double negative_slope = 1;  ///< 1 leaves the sum as it is
};

struct AttendOptions {
  /// Of the weights, in training mode.
  double dropout = 0;
  /// Computes the weights a second time, in the edges' order, for the result.
  bool return_weights = false;
};

/// What `attend` and a layer's `forward_with_attention` return.
struct Attended {
  Tensor out;
  EdgeIndex edge_index;  ///< with any loops that the layer added
  Tensor weights;        ///< fp32 [E, heads], after dropout
};

}  // namespace gnn
