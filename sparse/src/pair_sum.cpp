#include "sparse/src/pair_sum.h"

#include <utility>

namespace gnn::detail {

std::optional<PairFormula> as_pair(const ReduceFormulaKernel& kernel) {
  const FormulaProgram& program = kernel.program;
  const auto is_whole = [&](const TermView& term) {
    return term.data != nullptr && term.dtype == kernel.dtype && term.spread == 1 &&
           term.side != Side::Shared;
  };
  const bool is_slope = program.slope_end > 0;
  const int size = is_slope ? program.slope_end : program.size;
  const bool is_sum = kernel.reduce == Reduce::Sum || kernel.reduce == Reduce::Mean;
  if (!is_sum || program.width < PairFormula::kNarrowest || size < 2 || size > 3) return {};

  const Rule joint = program.steps[1].rule;
  PairFormula pair{.a = program.steps[0].term,
                   .b = program.steps[1].term,
                   .multiplies = joint == Rule::Multiply,
                   .sign_a = joint == Rule::SubtractFrom ? -1.0F : 1.0F,
                   .sign_b = joint == Rule::Subtract ? -1.0F : 1.0F};
  if (joint > Rule::Multiply || !is_whole(pair.a) || !is_whole(pair.b)) return {};

  if (size == 3) {
    const auto& [activation, leak] = program.steps[2];
    pair.is_relu = activation == Rule::Relu;
    if (!pair.is_relu && (activation != Rule::LeakyRelu || leak.data != nullptr)) return {};
    pair.leak = pair.is_relu ? 0 : leak.constant;
  }
  if (!is_slope) return pair;

  const auto& [last, grad] = program.steps[size];
  if (program.size != size + 1 || last != Rule::Multiply || !is_whole(grad)) return {};
  pair.grad = grad;
  if (program.seed == 1) {
    std::swap(pair.a, pair.b);
    std::swap(pair.sign_a, pair.sign_b);
  }
  return pair;
}

}  // namespace gnn::detail
