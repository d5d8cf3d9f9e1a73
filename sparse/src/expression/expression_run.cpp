#include "sparse/src/expression/expression_run.h"

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/sum_rows.h"
#include "gnn/internal/ops/copy.h"
#include "sparse/src/expression/expression_double_kernel.h"
#include "sparse/src/expression/expression_kernel.h"

namespace gnn::detail {
namespace {

// Holds the contiguous tensors that its program points to.
struct Compiled {
  ExpressionProgram program{};
  std::vector<Tensor> tensors;

  explicit Compiled(const Expression& expression) {
    GNN_CHECK(expression.width() <= kMaxIndex, "scatter",
              "rows of shape {} are past the limit of 2^31 - 1 elements",
              to_string(expression.shape));
    GNN_CHECK(expression.steps.size() <= ExpressionProgram::kMaxSteps, "expression",
              "{} steps are too many", expression.steps.size());
    program.width = static_cast<int32_t>(expression.width());
    program.seed = expression.seed;
    program.derivative_end = expression.derivative_end;
    for (const auto& [opcode, operand] : expression.steps) {
      OperandView view{
          nullptr, DType::Float32,  operand.side, static_cast<float>(operand.constant), 1,
          1,       operand.constant};
      if (operand.tensor.defined()) {
        view.data = address(tensors.emplace_back(contiguous(operand.tensor)));
        view.dtype = operand.tensor.dtype();
        view.elements = static_cast<int32_t>(row_width(operand.tensor.shape()));
        view.spread = program.width / view.elements;
      }
      program.steps[program.size++] = {opcode, view};
    }
  }
};

/// A column's operands are read again for each entry.
Work work_of(const Expression& expression, const Tensor& out) {
  if (active_profiler == nullptr) return {};
  int64_t bytes = out.numel() * size_of(out.dtype()) + expression.entries.count() * sizeof(int64_t);
  for (const auto& [opcode, operand] : expression.steps) {
    if (!operand.tensor.defined()) continue;
    const int64_t elements = operand.side == Side::Column
                                 ? expression.entries.count() * row_width(operand.tensor.shape())
                                 : operand.tensor.numel();
    bytes += elements * size_of(operand.tensor.dtype());
  }
  return {.bytes = static_cast<double>(bytes)};
}

template <class InDouble, class Kernel>
void run_expression(const Expression& expression, const Kernel& kernel, const Tensor& out) {
  const Work work = work_of(expression, out);
  if (promote_types(expression.accumulator(), out.dtype()) == DType::Float64)
    return run(out.device(), InDouble{kernel}, work);
  run(out.device(), kernel, work);
}

bool is_plain_sum(const Expression& expression, Reduce reduce, DType dtype) {
  const ExpressionOperand& operand = expression.steps[0].operand;
  return expression.steps.size() == 1 && (reduce == Reduce::Sum || reduce == Reduce::Mean) &&
         operand.side == Side::Entry && operand.tensor.dtype() == dtype &&
         operand.tensor.shape() == expression.shape_for(expression.entries.count());
}

}  // namespace

RowResults run_reduction(const Expression& expression, Reduce reduce, DType dtype) {
  const Groups& rows = *expression.entries.rows();
  if (is_plain_sum(expression, reduce, dtype)) {
    return {sum_rows({expression.entries.rows(), rows.order()}, expression.steps[0].operand.tensor,
                     {.mean = reduce == Reduce::Mean})};
  }
  const Device device = expression.entries.device();
  const auto argmax_of = [&](const Shape& shape) {
    return is_extremum(reduce) ? empty(shape, DType::Int32, device) : Tensor();
  };
  const Shape shape = expression.shape_for(rows.size());
  RowResults results{empty(shape, dtype, device), argmax_of(shape)};
  if (results.values.numel() == 0) return results;

  const SparsePattern& pattern = expression.entries.pattern();
  const CsrView csr = pattern.defined() ? csr_of(pattern) : rows.csr({});
  const Tensor partial_totals = empty({csr.chunks, expression.width()}, DType::Float32, device);
  const Tensor partial_argmax = argmax_of(partial_totals.shape());
  const Compiled compiled(expression);
  run_expression<ReduceDoubleExpressionKernel>(
      expression,
      ReduceExpressionKernel{.program = compiled.program,
                             .reduce = reduce,
                             .csr = csr,
                             .order = address<int32_t>(rows.order()),
                             .row = address<int64_t>(rows.index()),
                             .out = address(results.values),
                             .dtype = dtype,
                             .argmax = address<int32_t>(results.argmax),
                             .partial_totals = address<float>(partial_totals),
                             .partial_argmax = address<int32_t>(partial_argmax)},
      results.values);
  return results;
}

Tensor run_map(const Expression& expression, int64_t group, DType dtype) {
  const EntrySet& entries = expression.entries;
  Tensor out = empty({entries.count(), expression.width() / group}, dtype, entries.device());
  if (out.numel() == 0) return out;
  const SparsePattern& pattern = entries.pattern();
  const Compiled compiled(expression);
  run_expression<MapDoubleExpressionKernel>(
      expression,
      MapExpressionKernel{
          .program = compiled.program,
          .entries = entries.count(),
          .row = address<int64_t>(entries.rows()->index()),
          .column = pattern.defined() ? address<int64_t>(pattern.col_indices()) : nullptr,
          .group = static_cast<int32_t>(group),
          .out = address(out),
          .dtype = dtype},
      out);
  return out;
}

}  // namespace gnn::detail
