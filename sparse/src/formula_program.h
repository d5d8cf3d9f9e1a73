#pragma once

// A formula as kernels see it, and its interpreter. The interpreter works on a span of values at a
// time, so choosing a step costs little: a tile of entries on the CPU, a pack of features on a GPU.

#include "sparse/src/formula_rules.h"

namespace gnn::detail {

/// Which row of a term's tensor an entry reads.
enum class Side : uint8_t { Row, Column, Entry, Shared };

struct TermView {
  /// Null for a constant. int32 data holds entry numbers, and reads as 1 at the entry it names.
  const void* data;
  DType dtype;
  Side side;
  float constant;
  /// A row's elements, each of which serves `spread` neighbouring features.
  int32_t elements, spread;
};

struct FormulaProgram {
  static constexpr int kMostSteps = 14;

  struct Step {
    Rule rule;
    TermView term;
  };

  int32_t width;
  int size;
  /// Once the steps before `slope_end` have run, the value is replaced by its derivative in the
  /// term of step `seed`, and the rest go on with that. Both are 0 if there is no derivative.
  int seed, slope_end;
  Step steps[kMostSteps];
};

template <class Span>
struct StepOnSpan {
  const Span& span;
  bool starts_slopes, carries_slopes;
  float* __restrict values;
  float* __restrict slopes;
  const float* __restrict terms;

  template <class R>
  GNN_HOST_DEVICE void apply() const {
    const int count = span.size();
    if (starts_slopes) {
      for (int i = 0; i < count; ++i) slopes[i] = R::by_term(values[i], terms[i]);
    } else if (carries_slopes) {
      for (int i = 0; i < count; ++i) slopes[i] *= R::by_value(values[i], terms[i]);
    }
    for (int i = 0; i < count; ++i) values[i] = R::value(values[i], terms[i]);
  }
};

/// A Span has size(), and load(term, to), which writes that many values. The three arrays have room
/// for them, and the result is left in the first.
template <class Span>
GNN_HOST_DEVICE void evaluate(const FormulaProgram& program, const Span& span, float* values,
                              float* slopes, float* terms) {
  span.load(program.steps[0].term, values);
  if (program.seed == 0 && program.slope_end > 0) {
    for (int i = 0; i < span.size(); ++i) slopes[i] = 1;
  }
  for (int s = 1; s < program.size; ++s) {
    if (s == program.slope_end) {
      for (int i = 0; i < span.size(); ++i) values[i] = slopes[i];
    }
    const FormulaProgram::Step& step = program.steps[s];
    if (reads_term(step.rule)) span.load(step.term, terms);
    with_rule(step.rule,
              StepOnSpan<Span>{span, s == program.seed, s > program.seed && s < program.slope_end,
                               values, slopes, terms});
  }
}

}  // namespace gnn::detail
