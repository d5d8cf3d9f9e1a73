#include "sparse/src/formula_unfused.h"

#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>

#include "gnn/src/ops/copy.h"
#include "sparse/src/gather.h"

namespace gnn::detail {
namespace {

Tensor gathered(const Formula& formula, const Term& term) {
  const EntrySet& entries = formula.entries;
  const int dims = static_cast<int>(formula.shape.size()) + 1;
  Tensor rows = term.tensor.is_floating() ? widened(term.tensor) : term.tensor;
  if (term.side == Side::Row) rows = gather_groups(rows, entries.rows());
  if (term.side == Side::Column) rows = gather_groups(rows, col_groups(entries.pattern()));
  if (rows.is_floating()) return as_column(rows, dims);
  return rows == as_column(arange(entries.count(), entries.device()), dims);
}

}  // namespace

Tensor apply_rule(Rule rule, const Tensor& v, const Operand& t) {
  switch (rule) {
    case Rule::Load: return t.tensor();
    case Rule::Add: return v + t;
    case Rule::Subtract: return v - t;
    case Rule::SubtractFrom: return t - v;
    case Rule::Multiply: return v * t;
    case Rule::Divide: return v / t;
    case Rule::DivideInto: return t / v;
    case Rule::Mask: return where(t.tensor(), v, 0);
    case Rule::WeighByExp: return v * exp(v - t);
    case Rule::LeakyRelu: return leaky_relu(v, t.real());
    case Rule::Elu: return elu(v, t.real());
    case Rule::Relu: return relu(v);
    case Rule::Gelu: return gelu(v);
    case Rule::Silu: return silu(v);
    case Rule::Sigmoid: return sigmoid(v);
    case Rule::Tanh: return tanh(v);
    case Rule::Exp: return exp(v);
    case Rule::Sqrt: return sqrt(v);
    case Rule::Log: return log(v);
    case Rule::Abs: return abs(v);
    case Rule::Square: break;
  }
  return square(v);
}

Tensor evaluate_unfused(const Formula& formula) {
  Tensor values;
  for (const Formula::Step& step : formula.steps) {
    const bool is_number = !step.term.tensor.defined();
    values = apply_rule(step.rule, values,
                        is_number ? Operand(step.term.constant) : gathered(formula, step.term));
  }
  return values.expand(formula.shape_for(formula.entries.count()));
}

}  // namespace gnn::detail
