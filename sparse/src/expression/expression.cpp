// The gradients of expressions.

#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/reduce.h"
#include "sparse/internal/expression_graph.h"
#include "sparse/src/expression/expression_run.h"

namespace gnn::detail {
namespace {

Expression transposed(Expression expression) {
  expression.entries = EntrySet(expression.entries.pattern().t());
  for (auto& [opcode, operand] : expression.steps) {
    if (operand.side <= Side::Column)
      operand.side = operand.side == Side::Row ? Side::Column : Side::Row;
  }
  return expression;
}

// The derivative in the operand of step `seed`, times `grad`.
Expression chain_rule(const Expression& expression, int seed, const ExpressionOperand& grad) {
  const auto& steps = expression.steps;
  const auto is_linear = [](const Expression::Step& step) { return step.opcode <= Opcode::Divide; };
  if (steps[seed].opcode == Opcode::Divide ||
      !std::all_of(steps.begin() + seed, steps.end(), is_linear)) {
    Expression derivative = expression;
    derivative.seed = seed;
    derivative.derivative_end = static_cast<int>(steps.size());
    return derivative.then(Opcode::Multiply, grad);
  }

  // Where the expression is linear in the operand, only its factors need to be read.
  Expression derivative(expression.entries, grad, expression.shape);
  if (steps[seed].opcode == Opcode::Multiply) {
    derivative.steps.assign(steps.begin(), steps.begin() + seed);
    derivative.steps.push_back({Opcode::Multiply, grad});
  }
  bool is_negated = steps[seed].opcode == Opcode::Subtract;
  for (auto step = steps.begin() + seed + 1; step != steps.end(); ++step) {
    if (step->opcode >= Opcode::Multiply) derivative.steps.push_back(*step);
    is_negated ^= step->opcode == Opcode::SubtractFrom;
  }
  return is_negated ? derivative.then(Opcode::Multiply, {.constant = -1}) : derivative;
}

// Adds up a value for each entry and feature into the elements of `operand` that they came from.
Tensor collected(const Expression& derivative, const ExpressionOperand& operand) {
  const Tensor& input = operand.tensor;
  if (derivative.width() == 0) return zeros_like(input);
  const int64_t elements = row_width(input.shape());
  const int64_t spread = derivative.width() / elements;
  if (operand.side == Side::Entry)
    return run_map(derivative, spread, input.dtype()).reshape(input.shape());

  const bool is_whole = spread == 1 && operand.side != Side::Shared;
  const Tensor sums =
      run_reduction(operand.side == Side::Column ? transposed(derivative) : derivative, Reduce::Sum,
                    is_whole ? input.dtype() : derivative.accumulator())
          .values;
  return sum_to(sums.reshape({sums.size(0), elements, spread}), {input.size(0), elements, 1},
                input.dtype())
      .reshape(input.shape());
}

expr::Value after_step(Opcode opcode, const expr::Value& v, const expr::Value& t) {
  switch (opcode) {
    case Opcode::Load: return t;
    case Opcode::Add: return v + t;
    case Opcode::Subtract: return v - t;
    case Opcode::SubtractFrom: return t - v;
    case Opcode::Multiply: return v * t;
    case Opcode::Divide: return v / t;
    case Opcode::DivideInto: return t / v;
    case Opcode::Mask: return where(t, v, 0);
    case Opcode::WeighByExp: return v * exp(v - t);
    case Opcode::LeakyRelu: return leaky_relu(v, t->constant);
    case Opcode::Elu: return elu(v, t->constant);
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

/// The gradient by way of an expression graph, which can be differentiated again.
Tensor differentiable_gradient(Expression expression, int seed, const ExpressionOperand& grad,
                               const Tensor& argmax) {
  Tensor& input = expression.steps[seed].operand.tensor;
  const int64_t width = expression.width();
  if (width == 0) return zeros_like(input);
  // A handle of its own, so that other uses of the tensor add nothing.
  input = record("expression", input, {{input, [](const Tensor& same) { return same; }}});
  const auto value_of = [&](const ExpressionOperand& operand) {
    if (!operand.tensor.defined()) return expr::constant(operand.constant, width);
    const expr::Value rows = expr::load(operand.side, operand.tensor);
    return repeat(rows, width / rows->width);
  };
  expr::Value value, of_seed;
  for (int i = 0; i < std::ssize(expression.steps); ++i) {
    const expr::Value operand = value_of(expression.steps[i].operand);
    if (i == seed) of_seed = operand->op == expr::Op::Repeat ? operand->inputs[0] : operand;
    value = after_step(expression.steps[i].opcode, value, operand);
  }
  const expr::Value weights =
      argmax.defined() ? where(value_of({Side::Row, argmax}), value_of(grad), 0) : value_of(grad);
  return gradient_of_load(expr::Domain(expression.entries), value, weights, of_seed);
}

// `as_operand` turns the result's gradient into the factor that each entry and feature gets.
Tensor record_expression(const Expression& expression, const Tensor& result, const Tensor& argmax,
                         const std::function<ExpressionOperand(const Tensor&)>& as_operand) {
  if (!grad_enabled()) return result;
  std::vector<Saved> saved;
  saved.reserve(expression.steps.size());
  for (const Expression::Step& step : expression.steps) saved.emplace_back(step.operand.tensor);

  std::vector<Gradient> gradients;
  for (int seed = 0; seed < std::ssize(expression.steps); ++seed) {
    if (!expression.steps[seed].operand.tensor.requires_grad()) continue;
    gradients.emplace_back(expression.steps[seed].operand.tensor, [=](const Tensor& grad) {
      for (const Saved& unchanged : saved) unchanged.get();
      if (grad_enabled())
        return differentiable_gradient(expression, seed, as_operand(grad), argmax);
      const Expression derivative = chain_rule(expression, seed, as_operand(grad));
      return collected(
          argmax.defined() ? derivative.then(Opcode::Mask, {Side::Row, argmax}) : derivative,
          expression.steps[seed].operand);
    });
  }
  return record("expression", result, std::move(gradients));
}

}  // namespace

Expression::Expression(EntrySet over, const ExpressionOperand& first)
    : Expression(std::move(over), first,
                 {first.tensor.shape().begin() + 1, first.tensor.shape().end()}) {}

DType Expression::accumulator() const {
  DType widest = DType::Float32;
  for (const auto& [opcode, operand] : steps) {
    if (operand.tensor.defined()) widest = promote_types(widest, operand.tensor.dtype());
  }
  return widest;
}

Shape Expression::shape_for(int64_t rows) const {
  Shape whole = shape;
  whole.insert(whole.begin(), rows);
  return whole;
}

RowResults reduce_rows(const Expression& expression, Reduce reduce, DType dtype) {
  RowResults results = run_reduction(expression, reduce, dtype);
  if (reduce == Reduce::Prod) return results;
  const auto as_operand = [reduce, rows = expression.entries.rows()](const Tensor& grad) {
    return ExpressionOperand{
        Side::Row, reduce == Reduce::Mean ? grad / as_column(rows->divisors(), grad.dim()) : grad};
  };
  results.values = record_expression(expression, results.values, results.argmax, as_operand);
  return results;
}

Tensor map_entries(const Expression& expression, DType dtype, int summed_dims) {
  Shape shape = expression.shape_for(expression.entries.count());
  const int64_t group = element_count(std::span(shape).last(summed_dims));
  shape.resize(shape.size() - summed_dims);
  const Tensor result = group == 0 ? zeros(shape, dtype, expression.entries.device())
                                   : run_map(expression, group, dtype).reshape(shape);
  return record_expression(expression, result, {}, [](const Tensor& grad) {
    return ExpressionOperand{Side::Entry, grad};
  });
}

}  // namespace gnn::detail
