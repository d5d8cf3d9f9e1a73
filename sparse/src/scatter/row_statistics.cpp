#include "sparse/internal/row_statistics.h"

#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>

#include <cfloat>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/copy.h"
#include "sparse/internal/divided_graph.h"
#include "sparse/src/attention/edge_softmax_kernel.h"
#include "sparse/src/expression/expression_run.h"

namespace gnn::detail {
namespace {

Tensor row_sum(const Expression& expression) {
  return reduce_rows(expression, Reduce::Sum, expression.accumulator()).values;
}

// A statistic reads its operands in several passes, whose gradients partly cancel. They must meet
// in fp32, before they are rounded.
Expression with_wide_gradients(Expression expression) {
  for (auto& [opcode, operand] : expression.steps) {
    if (grad_enabled() && operand.tensor.requires_grad()) operand.tensor = upcast(operand.tensor);
  }
  return expression;
}

// exp(value - shift) cannot overflow. No result depends on the shift, so it needs no gradient.
struct Exponentials {
  ExpressionOperand shift;
  Expression powers;
  Tensor totals;

  explicit Exponentials(const Expression& expression)
      : shift{Side::Row,
              finite(run_reduction(expression, Reduce::Max, expression.accumulator()).values)},
        powers(expression.then(Opcode::Subtract, shift).then(Opcode::Exp)),
        totals(row_sum(powers)) {}

  static Tensor finite(const Tensor& largest) {
    const double most = largest.dtype() == DType::Float64 ? DBL_MAX : FLT_MAX;
    return clamp(largest, -most, most);
  }
  Tensor divisors() const { return where(totals == 0, 1, totals); }
};

}  // namespace

Tensor row_variance(const Expression& given, double correction) {
  const Expression expression = with_wide_gradients(given);
  const auto mean_of = [](const Expression& values) {
    return reduce_rows(values, Reduce::Mean, values.accumulator()).values;
  };
  // Centred first, the two operands do not cancel; the second is then the centre's rounding error.
  const Tensor center = run_reduction(expression, Reduce::Mean, expression.accumulator()).values;
  const Expression deviations = expression.then(Opcode::Subtract, {Side::Row, center});
  Tensor variance =
      clamp(mean_of(deviations.then(Opcode::Square)) - square(mean_of(deviations)), 0);
  if (correction == 0) return variance;
  const Tensor lengths =
      as_column(expression.entries.rows()->divisors().to(center.dtype()), center.dim());
  return variance * (lengths / maximum(lengths - correction, 1));
}

Tensor row_logsumexp(const Expression& expression) {
  const Exponentials exponentials(with_wide_gradients(expression));
  const Tensor is_filled =
      as_column(expression.entries.rows()->lengths() > 0, exponentials.totals.dim());
  return where(is_filled & (exponentials.totals == 0), -INFINITY,
               log(exponentials.divisors()) + exponentials.shift.tensor);
}

Tensor row_softmax_average(const Expression& given, double sharpness) {
  const Expression expression = with_wide_gradients(given);
  if (sharpness == 0) return reduce_rows(expression, Reduce::Mean, expression.accumulator()).values;
  const Expression scores = expression.then(Opcode::Multiply, {.constant = sharpness});
  const Exponentials exponentials(scores);
  return row_sum(scores.then(Opcode::WeighByExp, exponentials.shift)) /
         (exponentials.divisors() * sharpness);
}

Tensor row_softmax(const Tensor& scores, const GroupsPtr& groups, DType dtype) {
  if (is_part(groups->index())) {
    const DividedGraph& graph = DividedGraph::of("softmax", *groups);
    const auto [inner, boundary] = graph.halves("softmax", scores);
    const Tensor of_inner = row_softmax(inner, row_groups(graph.inner.adjacency()), dtype);
    return graph.joined_edges(of_inner,
                              row_softmax(boundary, row_groups(graph.boundary.adjacency()), dtype));
  }
  const auto over = [groups](const Tensor& values) {
    return Expression(EntrySet(groups), {Side::Entry, values});
  };
  if (scores.dtype() == DType::Float64) {
    const Exponentials exponentials(over(scores));
    return map_entries(
        exponentials.powers.then(Opcode::Divide, {Side::Row, exponentials.divisors()}), dtype);
  }
  const auto entries = [groups](const Tensor& values) {
    return EntryScores{groups->csr({}), address<int32_t>(groups->order()),
                       row_width(values.shape()), address<float>(values)};
  };
  const auto like = [](const Tensor& x) { return empty(x.shape(), DType::Float32, x.device()); };
  const auto gradient = [=](const Tensor& grad, const Tensor& result) {
    if (grad_enabled()) {
      const ExpressionOperand weights{Side::Entry, result};
      const ExpressionOperand average{Side::Row,
                                      row_sum(over(grad).then(Opcode::Multiply, weights))};
      return map_entries(over(grad).then(Opcode::Subtract, average).then(Opcode::Multiply, weights),
                         DType::Float32);
    }
    const Tensor given = contiguous(grad);
    Tensor out = like(result);
    run(out.device(), EdgeSoftmaxGradientKernel{entries(result), false, address<float>(result),
                                                address<float>(result), address<float>(given),
                                                address<float>(out)});
    return out;
  };
  const Tensor values = contiguous(scores, DType::Float32), sorted = like(scores);
  const Tensor unsorted = groups->order().defined() ? like(scores) : Tensor();
  run(scores.device(),
      EdgeSoftmaxKernel{entries(values), address<float>(sorted), address<float>(unsorted)});
  return record("softmax", unsorted.defined() ? unsorted : sorted, {{scores, gradient}}).to(dtype);
}

Tensor row_log_softmax(const Expression& given, DType dtype) {
  const Expression expression = with_wide_gradients(given);
  const Exponentials exponentials(expression);
  return map_entries(expression.then(Opcode::Subtract, exponentials.shift)
                         .then(Opcode::Subtract, {Side::Row, log(exponentials.divisors())}),
                     dtype);
}

Tensor row_product(const Tensor& values, const GroupsPtr& groups) {
  const auto over = [&](const Tensor& operands) {
    return Expression(EntrySet(groups), {Side::Entry, operands});
  };
  if (!values.requires_grad()) {
    return run_reduction(over(values), Reduce::Prod, values.dtype()).values;
  }

  const Tensor is_zero = values == 0;
  const Tensor factors = where(is_zero, 1, upcast(values));
  const Tensor of_others =
      record("scatter", run_reduction(over(factors), Reduce::Prod, factors.dtype()).values,
             {{factors, [groups, saved = Saved(factors)](const Tensor& grad, const Tensor& result) {
                 return gather_groups(grad * result, groups) / saved.get();
               }}});
  // The product of up to two zeros, written in sums. That of more has no derivative or curvature.
  const Tensor zeros = where(is_zero, upcast(values), 0);
  const Tensor count = row_sum(over(upcast(is_zero)));
  const Tensor total = row_sum(over(zeros));
  const Tensor of_two = (square(total) - row_sum(over(zeros).then(Opcode::Square))) / 2;
  const Tensor of_zeros =
      where(count == 0, 1, where(count == 1, total, where(count == 2, of_two, 0)));
  // Times a zero, an overflow among the others would be NaN.
  const Tensor bounded = where((count > 0) & isinf(of_others), 0, of_others);
  return (bounded * of_zeros).to(values.dtype());
}

}  // namespace gnn::detail
