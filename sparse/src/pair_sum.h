#pragma once

// The commonest messages, activation(a + b), activation(a - b) and activation(a * b), have a CPU
// kernel that needs no interpreter and keeps a row's sums in registers.

#include <optional>

#include "sparse/src/formula_kernel.h"

namespace gnn::detail {

struct PairFormula {
  /// Rows must fill the widest vector.
  static constexpr int kNarrowest = 16;

  TermView a, b;
  bool multiplies = false;
  /// Of each term in a sum.
  float sign_a = 1, sign_b = 1;
  /// The activation's slope below zero. ReLU's is no factor: it turns -inf into 0.
  float leak = 1;
  bool is_relu = false;
  /// If it has data, the formula is its derivative in `a`, times this.
  TermView grad{};
};

/// The kernel's formula as a pair, if it is one whose whole rows of one type are added up.
std::optional<PairFormula> as_pair(const ReduceFormulaKernel& kernel);

/// Computes the short rows and the chunks of long ones.
void sum_pairs_on_cpu(const ReduceFormulaKernel& kernel, const PairFormula& pair);

}  // namespace gnn::detail
