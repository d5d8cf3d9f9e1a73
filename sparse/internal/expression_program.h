#pragma once

// An expression as kernels see it, and its interpreter. The interpreter works on a span of values
// at a time, so choosing a step costs little: a tile of entries on the CPU, a pack of features on a
// GPU.

#include "sparse/internal/opcodes.h"

namespace gnn::detail {

/// Which row of an operand's tensor an entry reads.
enum class Side : uint8_t { Row, Column, Entry, Shared };

struct OperandView {
  /// Null for a constant. int32 data holds entry numbers, and reads as 1 at the entry it names.
  const void* data;
  DType dtype;
  Side side;
  float constant;
  /// A row's elements, each of which serves `spread` neighbouring features.
  int32_t elements, spread;
  double exact_constant;
};

struct ExpressionProgram {
  static constexpr int kMaxSteps = 14;

  struct Step {
    Opcode opcode;
    OperandView operand;
  };

  int32_t width;
  int size;
  /// Once the steps before `derivative_end` have run, the value is replaced by its derivative in
  /// the operand of step `seed`, and the rest go on with that. Both are 0 if there is no
  /// derivative.
  int seed, derivative_end;
  Step steps[kMaxSteps];
};

template <class Span, class T>
struct StepOnSpan {
  const Span& span;
  bool starts_derivatives, carries_derivatives;
  T* __restrict values;
  T* __restrict derivatives;
  const T* __restrict operands;

  template <class R>
  GNN_HOST_DEVICE void apply() const {
    const int count = span.size();
    if (starts_derivatives) {
      for (int i = 0; i < count; ++i) derivatives[i] = R::by_operand(values[i], operands[i]);
    } else if (carries_derivatives) {
      for (int i = 0; i < count; ++i) derivatives[i] *= R::by_value(values[i], operands[i]);
    }
    for (int i = 0; i < count; ++i) values[i] = R::value(values[i], operands[i]);
  }
};

/// A Span has size(), and load(operand, to), which writes that many values. The three arrays have
/// room for them, and the result is left in the first.
template <class Span, class T>
GNN_HOST_DEVICE void evaluate(const ExpressionProgram& program, const Span& span, T* values,
                              T* derivatives, T* operands) {
  span.load(program.steps[0].operand, values);
  if (program.seed == 0 && program.derivative_end > 0) {
    for (int i = 0; i < span.size(); ++i) derivatives[i] = 1;
  }
  for (int s = 1; s < program.size; ++s) {
    if (s == program.derivative_end) {
      for (int i = 0; i < span.size(); ++i) values[i] = derivatives[i];
    }
    const ExpressionProgram::Step& step = program.steps[s];
    if (reads_operand(step.opcode)) span.load(step.operand, operands);
    with_opcode(step.opcode, StepOnSpan<Span, T>{span, s == program.seed,
                                                 s > program.seed && s < program.derivative_end,
                                                 values, derivatives, operands});
  }
}

}  // namespace gnn::detail
