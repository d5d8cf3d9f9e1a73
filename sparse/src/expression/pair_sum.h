#pragma once

// The commonest messages, activation(a + b), activation(a - b) and activation(a * b), have a CPU
// kernel that needs no interpreter and keeps a row's sums in registers.

#include <optional>

#include "sparse/src/expression/expression_kernel.h"

namespace gnn::detail {

struct PairExpression {
  /// Rows must fill the widest vector.
  static constexpr int kNarrowest = 16;

  OperandView a, b;
  bool multiplies = false;
  /// Of each operand in a sum.
  float sign_a = 1, sign_b = 1;
  /// The activation's slope below zero. ReLU's is no factor: it turns -inf into 0.
  float leak = 1;
  bool is_relu = false;
  /// If it has data, the expression is its derivative in `a`, times this.
  OperandView grad{};
};

/// The kernel's expression as a pair, if it is one whose whole rows of one type are added up.
std::optional<PairExpression> as_pair(const ReduceExpressionKernel& kernel);

/// Computes the short rows and the chunks of long ones.
void sum_pairs_on_cpu(const ReduceExpressionKernel& kernel, const PairExpression& pair);

}  // namespace gnn::detail
