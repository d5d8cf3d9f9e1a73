#include "sparse/internal/expression_unfused.h"

#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>

#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/copy.h"

namespace gnn::detail {
namespace {

Tensor gathered(const Expression& expression, const ExpressionOperand& operand) {
  const EntrySet& entries = expression.entries;
  const int dims = static_cast<int>(expression.shape.size()) + 1;
  Tensor rows = operand.tensor.is_floating() ? upcast(operand.tensor) : operand.tensor;
  if (operand.side == Side::Row) rows = gather_groups(rows, entries.rows());
  if (operand.side == Side::Column) rows = gather_groups(rows, col_groups(entries.pattern()));
  if (rows.is_floating()) return as_column(rows, dims);
  return rows == as_column(arange(entries.count(), entries.device()), dims);
}

}  // namespace

Tensor apply_rule(Opcode opcode, const Tensor& v, const Operand& t) {
  switch (opcode) {
    case Opcode::Load: return t.tensor();
    case Opcode::Add: return v + t;
    case Opcode::Subtract: return v - t;
    case Opcode::SubtractFrom: return t - v;
    case Opcode::Multiply: return v * t;
    case Opcode::Divide: return v / t;
    case Opcode::DivideInto: return t / v;
    case Opcode::Mask: return where(t.tensor(), v, 0);
    case Opcode::WeighByExp: return v * exp(v - t);
    case Opcode::LeakyRelu: return leaky_relu(v, t.real());
    case Opcode::Elu: return elu(v, t.real());
    case Opcode::Relu: return relu(v);
    case Opcode::Gelu: return gelu(v);
    case Opcode::Silu: return silu(v);
    case Opcode::Sigmoid: return sigmoid(v);
    case Opcode::Tanh: return tanh(v);
    case Opcode::Exp: return exp(v);
    case Opcode::Sqrt: return sqrt(v);
    case Opcode::Log: return log(v);
    case Opcode::Abs: return abs(v);
    case Opcode::Square: break;
  }
  return square(v);
}

Tensor evaluate_unfused(const Expression& expression) {
  Tensor values;
  for (const Expression::Step& step : expression.steps) {
    const bool is_number = !step.operand.tensor.defined();
    values =
        apply_rule(step.opcode, values,
                   is_number ? Operand(step.operand.constant) : gathered(expression, step.operand));
  }
  return values.expand(expression.shape_for(expression.entries.count()));
}

}  // namespace gnn::detail
