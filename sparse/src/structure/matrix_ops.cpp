#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/sparse/matrix_ops.h>

#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/map.h"
#include "sparse/internal/ranges.h"
#include "sparse/internal/row_statistics.h"
#include "sparse/internal/scatter.h"

namespace gnn {
namespace {

using namespace detail;

// One factor for each entry, or one for all.
Operand for_entries(std::string_view op, const SparseMatrix& a, const Operand& factors) {
  if (factors.is_number()) return factors;
  const Tensor& given = factors.tensor();
  const Shape& shape = given.shape();
  const bool by_row = shape == Shape{a.rows(), 1};
  const bool by_column = shape == Shape{a.cols()} || shape == Shape{1, a.cols()};
  GNN_CHECK(given.is_floating() && given.device() == a.device() &&
                (by_row || by_column || given.numel() == 1),
            op, "{} takes one floating number, [{}, 1] or [{}] on its device, got {}",
            describe(a.pattern()), a.rows(), a.cols(), describe(given));
  const Tensor flat = upcast(given).reshape({given.numel()});
  if (given.numel() == 1) return flat;
  return gather_groups(flat, by_row ? row_groups(a.pattern()) : col_groups(a.pattern()));
}

// Ops along a dimension are written for the rows' groups.
SparseMatrix with_groups_as_rows(std::string_view op, const SparseMatrix& a, int reduced_dim) {
  return wrap_dim(op, reduced_dim, 2) == 1 ? a : a.t();
}

void require_alike(std::string_view op, const SparseMatrix& a, const SparseMatrix& b) {
  GNN_CHECK(a.rows() == b.rows() && a.cols() == b.cols() && a.device() == b.device(), op,
            "{} and {} differ in shape or device", describe(a.pattern()), describe(b.pattern()));
}

}  // namespace

SparseMatrix operator+(const SparseMatrix& a, const SparseMatrix& b) {
  require_alike("add", a, b);
  if (a.pattern().is_same(b.pattern())) return a.with_values(a.values() + b.values());
  const SparsePattern both = derived_from_pair(a.pattern(), b.pattern(), "union", [&] {
    return SparsePattern(freeze(cat({a.pattern().row_indices(), b.pattern().row_indices()})),
                         freeze(cat({a.pattern().col_indices(), b.pattern().col_indices()})),
                         a.rows(), a.cols());
  });
  return SparseMatrix(both, cat({a.values(), b.values()})).coalesce();
}

SparseMatrix operator-(const SparseMatrix& a, const SparseMatrix& b) {
  require_alike("subtract", a, b);
  return a + -b;
}
SparseMatrix operator-(const SparseMatrix& a) { return a.with_values(-a.values()); }

SparseMatrix operator*(const SparseMatrix& a, const Operand& factors) {
  return a.with_values((a.values() * for_entries("multiply", a, factors)).to(a.dtype()));
}

SparseMatrix operator/(const SparseMatrix& a, const Operand& divisors) {
  return a.with_values((a.values() / for_entries("divide", a, divisors)).to(a.dtype()));
}

Tensor sum(const SparseMatrix& a, int dim) {
  return scatter_groups(a.values().to(wide_result_type(a.values())),
                        row_groups(with_groups_as_rows("sum", a, dim).pattern()), Reduce::Sum);
}

SparseMatrix softmax(const SparseMatrix& a, int dim) {
  const SparseMatrix merged = a.to(accumulator_of(a.dtype())).coalesce();
  const GroupsPtr groups = row_groups(with_groups_as_rows("softmax", merged, dim).pattern());
  return merged.with_values(row_softmax(merged.values(), groups, wide_result_type(a.values())));
}

SparseMatrix index_select(const SparseMatrix& a, int dim, const Tensor& index) {
  if (wrap_dim("index_select", dim, 2) == 1) return index_select(a.t(), 0, index).t();
  require_same_device("index_select", a.values(), index);
  const GroupsPtr chosen = Groups::of("index_select", index, a.rows());
  struct Selection {
    SparsePattern pattern;
    Tensor entries;
  };
  const auto select = [&] {
    const auto [rows, entries] =
        members_of("index_select", *row_groups(a.pattern()), chosen->index());
    const Tensor columns = freeze(take_rows(a.pattern().col_indices(), entries));
    return Selection{{rows, columns, index.numel(), a.cols()}, entries};
  };
  const auto selection = PatternSide::rows_of(a.pattern())
                             .derived.get<Selection>("selection", a.device(), select, chosen->id());
  return {selection->pattern, gather(a.values(), selection->entries)};
}

SparseMatrix SparseMatrix::operator[](const Tensor& chosen) const {
  if (chosen.dtype() != DType::Bool) return index_select(*this, 0, chosen);
  GNN_CHECK(chosen.shape() == Shape{rows()}, "operator[]",
            "the mask, {}, needs one element for each row of {}", describe(chosen),
            describe(pattern_));
  return index_select(*this, 0, cached_mask_index(chosen));
}

}  // namespace gnn
