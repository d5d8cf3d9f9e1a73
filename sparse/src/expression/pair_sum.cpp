#include "sparse/src/expression/pair_sum.h"

#include <utility>

namespace gnn::detail {

std::optional<PairExpression> as_pair(const ReduceExpressionKernel& kernel) {
  const ExpressionProgram& program = kernel.program;
  const auto is_whole = [&](const OperandView& operand) {
    return operand.data != nullptr && operand.dtype == kernel.dtype && operand.spread == 1 &&
           operand.side != Side::Shared;
  };
  const bool is_derivative = program.derivative_end > 0;
  const int size = is_derivative ? program.derivative_end : program.size;
  const bool is_sum = kernel.reduce == Reduce::Sum || kernel.reduce == Reduce::Mean;
  if (!is_sum || program.width < PairExpression::kNarrowest || size < 2 || size > 3) return {};

  const Opcode joint = program.steps[1].opcode;
  PairExpression pair{.a = program.steps[0].operand,
                      .b = program.steps[1].operand,
                      .multiplies = joint == Opcode::Multiply,
                      .sign_a = joint == Opcode::SubtractFrom ? -1.0F : 1.0F,
                      .sign_b = joint == Opcode::Subtract ? -1.0F : 1.0F};
  if (joint > Opcode::Multiply || !is_whole(pair.a) || !is_whole(pair.b)) return {};

  if (size == 3) {
    const auto& [activation, leak] = program.steps[2];
    pair.is_relu = activation == Opcode::Relu;
    if (!pair.is_relu && (activation != Opcode::LeakyRelu || leak.data != nullptr)) return {};
    pair.leak = pair.is_relu ? 0 : leak.constant;
  }
  if (!is_derivative) return pair;

  const auto& [last, grad] = program.steps[size];
  if (program.size != size + 1 || last != Opcode::Multiply || !is_whole(grad)) return {};
  pair.grad = grad;
  if (program.seed == 1) {
    std::swap(pair.a, pair.b);
    std::swap(pair.sign_a, pair.sign_b);
  }
  return pair;
}

}  // namespace gnn::detail
