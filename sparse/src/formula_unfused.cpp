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
  if (!term.tensor.defined()) return full({}, term.constant, DType::Float32, entries.device());
  const int dims = static_cast<int>(formula.shape.size()) + 1;
  Tensor rows = term.tensor.is_floating() ? widened(term.tensor) : term.tensor;
  if (term.side == Side::Row) rows = gather_groups(rows, entries.rows());
  if (term.side == Side::Column) rows = gather_groups(rows, col_groups(entries.pattern()));
  if (rows.is_floating()) return as_column(rows, dims);
  return rows == as_column(arange(entries.count(), entries.device()), dims);
}

Tensor stepped(const Tensor& v, const Formula::Step& step, const Tensor& t) {
  switch (step.rule) {
    case Rule::Load: return t;
    case Rule::Add: return v + t;
    case Rule::Subtract: return v - t;
    case Rule::SubtractFrom: return t - v;
    case Rule::Multiply: return v * t;
    case Rule::Divide: return v / t;
    case Rule::Mask: return where(t, v, 0);
    case Rule::WeighByExp: return v * exp(v - t);
    case Rule::LeakyRelu: return leaky_relu(v, step.term.constant);
    case Rule::Elu: return elu(v, step.term.constant);
    case Rule::Relu: return relu(v);
    case Rule::Gelu: return gelu(v);
    case Rule::Silu: return silu(v);
    case Rule::Sigmoid: return sigmoid(v);
    case Rule::Tanh: return tanh(v);
    case Rule::Exp: return exp(v);
    case Rule::Square: break;
  }
  return square(v);
}

}  // namespace

Tensor evaluate_unfused(const Formula& formula) {
  Tensor values;
  for (const Formula::Step& step : formula.steps) {
    values = stepped(values, step, gathered(formula, step.term));
  }
  return values.expand(formula.shape_for(formula.entries.count()));
}

}  // namespace gnn::detail
