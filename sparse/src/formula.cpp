// The gradients of formulas.

#include <gnn/autograd/record.h>
#include <gnn/backprop/grad.h>
#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "gnn/src/ops/copy.h"
#include "gnn/src/ops/reduce.h"
#include "sparse/src/formula_run.h"
#include "sparse/src/formula_unfused.h"
#include "sparse/src/gather.h"

namespace gnn::detail {
namespace {

Formula transposed(Formula formula) {
  formula.entries = EntrySet(formula.entries.pattern().t());
  for (auto& [rule, term] : formula.steps) {
    if (term.side <= Side::Column) term.side = term.side == Side::Row ? Side::Column : Side::Row;
  }
  return formula;
}

// The derivative in the term of step `seed`, times `grad`.
Formula chain_rule(const Formula& formula, int seed, const Term& grad) {
  const auto& steps = formula.steps;
  const auto is_linear = [](const Formula::Step& step) { return step.rule <= Rule::Divide; };
  if (steps[seed].rule == Rule::Divide ||
      !std::all_of(steps.begin() + seed, steps.end(), is_linear)) {
    Formula slope = formula;
    slope.seed = seed;
    slope.slope_end = static_cast<int>(steps.size());
    return slope.then(Rule::Multiply, grad);
  }

  // Where the formula is linear in the term, only its factors need to be read.
  Formula slope(formula.entries, grad, formula.shape);
  if (steps[seed].rule == Rule::Multiply) {
    slope.steps.assign(steps.begin(), steps.begin() + seed);
    slope.steps.push_back({Rule::Multiply, grad});
  }
  bool is_negated = steps[seed].rule == Rule::Subtract;
  for (auto step = steps.begin() + seed + 1; step != steps.end(); ++step) {
    if (step->rule >= Rule::Multiply) slope.steps.push_back(*step);
    is_negated ^= step->rule == Rule::SubtractFrom;
  }
  return is_negated ? slope.then(Rule::Multiply, {.constant = -1}) : slope;
}

// Adds up a value for each entry and feature into the elements of `term` that they came from.
Tensor collected(const Formula& slope, const Term& term) {
  const Tensor& input = term.tensor;
  if (slope.width() == 0) return zeros_like(input);
  const int64_t elements = row_width(input.shape());
  const int64_t spread = slope.width() / elements;
  if (term.side == Side::Entry) return run_map(slope, spread, input.dtype()).reshape(input.shape());

  const bool is_whole = spread == 1 && term.side != Side::Shared;
  const Tensor sums = run_reduction(term.side == Side::Column ? transposed(slope) : slope,
                                    Reduce::Sum, is_whole ? input.dtype() : DType::Float32)
                          .values;
  return sum_to(sums.reshape({sums.size(0), elements, spread}), {input.size(0), elements, 1},
                input.dtype())
      .reshape(input.shape());
}

Tensor unfused_gradient(Formula formula, int seed, const Term& grad, const Tensor& winners) {
  // A node of its own, so that other uses of the tensor add nothing.
  Tensor& input = formula.steps[seed].term.tensor;
  input = record("formula", input, {{input, [](const Tensor& same) { return same; }}});
  const Tensor values = evaluate_unfused(formula);
  Formula weights(formula.entries, grad, formula.shape);
  if (winners.defined()) weights = weights.then(Rule::Mask, {Side::Row, winners});
  return gnn::grad(values, input, {.seeds = {evaluate_unfused(weights)}, .create_graph = true});
}

// `as_term` turns the result's gradient into the factor that each entry and feature gets.
Tensor record_formula(const Formula& formula, const Tensor& result, const Tensor& winners,
                      const std::function<Term(const Tensor&)>& as_term) {
  if (!grad_enabled()) return result;
  std::vector<Saved> saved;
  saved.reserve(formula.steps.size());
  for (const Formula::Step& step : formula.steps) saved.emplace_back(step.term.tensor);

  std::vector<Gradient> gradients;
  for (int seed = 0; seed < std::ssize(formula.steps); ++seed) {
    if (!formula.steps[seed].term.tensor.requires_grad()) continue;
    gradients.emplace_back(formula.steps[seed].term.tensor, [=](const Tensor& grad) {
      for (const Saved& unchanged : saved) unchanged.get();
      if (grad_enabled()) return unfused_gradient(formula, seed, as_term(grad), winners);
      const Formula slope = chain_rule(formula, seed, as_term(grad));
      return collected(winners.defined() ? slope.then(Rule::Mask, {Side::Row, winners}) : slope,
                       formula.steps[seed].term);
    });
  }
  return record("formula", result, std::move(gradients));
}

}  // namespace

Formula::Formula(EntrySet over, const Term& first)
    : Formula(std::move(over), first,
              {first.tensor.shape().begin() + 1, first.tensor.shape().end()}) {}

Shape Formula::shape_for(int64_t rows) const {
  Shape whole = shape;
  whole.insert(whole.begin(), rows);
  return whole;
}

RowResults reduce_rows(const Formula& formula, Reduce reduce, DType dtype) {
  RowResults results = run_reduction(formula, reduce, dtype);
  if (reduce == Reduce::Prod) return results;
  const auto as_term = [reduce, rows = formula.entries.rows()](const Tensor& grad) {
    return Term{Side::Row,
                reduce == Reduce::Mean ? grad / as_column(rows->divisors(), grad.dim()) : grad};
  };
  results.values = record_formula(formula, results.values, results.winners, as_term);
  return results;
}

Tensor map_entries(const Formula& formula, DType dtype, int summed_dims) {
  Shape shape = formula.shape_for(formula.entries.count());
  const int64_t group = element_count(std::span(shape).last(summed_dims));
  shape.resize(shape.size() - summed_dims);
  const Tensor result = group == 0 ? zeros(shape, dtype, formula.entries.device())
                                   : run_map(formula, group, dtype).reshape(shape);
  return record_formula(formula, result, {}, [](const Tensor& grad) {
    return Term{Side::Entry, grad};
  });
}

}  // namespace gnn::detail
