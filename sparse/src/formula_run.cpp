#include "sparse/src/formula_run.h"

#include "gnn/src/backend/dispatch.h"
#include "gnn/src/ops/copy.h"
#include "sparse/src/formula_kernel.h"
#include "sparse/src/spmm.h"

namespace gnn::detail {
namespace {

// Holds the packed tensors that its program points to.
struct Compiled {
  FormulaProgram program{};
  std::vector<Tensor> tensors;

  explicit Compiled(const Formula& formula) {
    GNN_CHECK(formula.width() <= kLargestIndex, "scatter",
              "rows of shape {} are past the limit of 2^31 - 1 elements", to_string(formula.shape));
    GNN_CHECK(formula.steps.size() <= FormulaProgram::kMostSteps, "formula",
              "{} steps are too many", formula.steps.size());
    program.width = static_cast<int32_t>(formula.width());
    program.seed = formula.seed;
    program.slope_end = formula.slope_end;
    for (const auto& [rule, term] : formula.steps) {
      TermView view{nullptr, DType::Float32, term.side, term.constant, 1, 1};
      if (term.tensor.defined()) {
        view.data = address(tensors.emplace_back(packed(term.tensor)));
        view.dtype = term.tensor.dtype();
        view.elements = static_cast<int32_t>(row_width(term.tensor.shape()));
        view.spread = program.width / view.elements;
      }
      program.steps[program.size++] = {rule, view};
    }
  }
};

/// A column's terms are read again for each entry.
Work work_of(const Formula& formula, const Tensor& out) {
  if (active_profiler == nullptr) return {};
  int64_t bytes = out.numel() * size_of(out.dtype()) + formula.entries.count() * sizeof(int64_t);
  for (const auto& [rule, term] : formula.steps) {
    if (!term.tensor.defined()) continue;
    const int64_t elements = term.side == Side::Column
                                 ? formula.entries.count() * row_width(term.tensor.shape())
                                 : term.tensor.numel();
    bytes += elements * size_of(term.tensor.dtype());
  }
  return {.bytes = static_cast<double>(bytes)};
}

bool is_plain_sum(const Formula& formula, Reduce reduce, DType dtype) {
  const Term& term = formula.steps[0].term;
  return formula.steps.size() == 1 && (reduce == Reduce::Sum || reduce == Reduce::Mean) &&
         term.side == Side::Entry && term.tensor.dtype() == dtype &&
         term.tensor.shape() == formula.shape_for(formula.entries.count());
}

}  // namespace

RowResults run_reduction(const Formula& formula, Reduce reduce, DType dtype) {
  const Groups& rows = *formula.entries.rows();
  if (is_plain_sum(formula, reduce, dtype)) {
    return {sum_rows({formula.entries.rows(), rows.order()}, formula.steps[0].term.tensor, reduce)};
  }
  const Device device = formula.entries.device();
  const auto winners_of = [&](const Shape& shape) {
    return is_extremum(reduce) ? empty(shape, DType::Int32, device) : Tensor();
  };
  const Shape shape = formula.shape_for(rows.size());
  RowResults results{empty(shape, dtype, device), winners_of(shape)};
  if (results.values.numel() == 0) return results;

  const SparsePattern& pattern = formula.entries.pattern();
  const CsrView csr = pattern.defined() ? csr_of(pattern) : rows.csr({});
  const Tensor partial_totals = empty({csr.chunks, formula.width()}, DType::Float32, device);
  const Tensor partial_winners = winners_of(partial_totals.shape());
  const Compiled compiled(formula);
  run(device,
      ReduceFormulaKernel{.program = compiled.program,
                          .reduce = reduce,
                          .csr = csr,
                          .order = address<int32_t>(rows.order()),
                          .row = address<int64_t>(rows.index()),
                          .out = address(results.values),
                          .dtype = dtype,
                          .winners = address<int32_t>(results.winners),
                          .partial_totals = address<float>(partial_totals),
                          .partial_winners = address<int32_t>(partial_winners)},
      work_of(formula, results.values));
  return results;
}

Tensor run_map(const Formula& formula, int64_t group, DType dtype) {
  const EntrySet& entries = formula.entries;
  Tensor out = empty({entries.count(), formula.width() / group}, dtype, entries.device());
  if (out.numel() == 0) return out;
  const SparsePattern& pattern = entries.pattern();
  const Compiled compiled(formula);
  run(entries.device(),
      MapFormulaKernel{
          .program = compiled.program,
          .entries = entries.count(),
          .row = address<int64_t>(entries.rows()->index()),
          .column = pattern.defined() ? address<int64_t>(pattern.col_indices()) : nullptr,
          .group = static_cast<int32_t>(group),
          .out = address(out),
          .dtype = dtype},
      work_of(formula, out));
  return out;
}

}  // namespace gnn::detail
