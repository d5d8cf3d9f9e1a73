#include "sparse/internal/coalesce.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/ranges.h"
#include "sparse/internal/scatter.h"

namespace gnn::detail {
namespace {

// Empty for a pattern that is coalesced already, which must not be held by its own cache.
struct Plan {
  SparsePattern places = {};
  GroupsPtr place_of_entry = {};
};

Tensor order_of(const Groups& groups) {
  return groups.order().defined() ? groups.order().to(DType::Int64)
                                  : arange(groups.count(), groups.index().device());
}

// For each entry but the first, whether its place comes after the one before.
Tensor advances(const Tensor& rows, const Tensor& columns, int64_t width) {
  const Tensor places = rows * width + columns;
  return places.slice(0, 1, places.numel()) > places.slice(0, 0, -1);
}

Plan make_plan(const SparsePattern& pattern) {
  const Tensor& rows = pattern.row_indices();
  const Tensor& columns = pattern.col_indices();
  if (all(advances(rows, columns, pattern.cols())).item<bool>()) return {};

  const Tensor by_column = order_of(*col_groups(pattern));
  const Tensor order =
      take_rows(by_column, order_of({take_rows(rows, by_column), pattern.rows(), {}}));
  const Tensor is_new = advances(take_rows(rows, order), take_rows(columns, order), pattern.cols());
  const Tensor firsts = order[cat({ones({1}, DType::Bool, rows.device()), is_new})];
  const Tensor inverse_order = order_of({order, pattern.nnz(), {}});
  return {
      {freeze(take_rows(rows, firsts)), freeze(take_rows(columns, firsts)), pattern.rows(),
       pattern.cols()},
      Groups::of("coalesce", freeze(take_rows(offsets_of(is_new), inverse_order)), firsts.numel())};
}

const Plan& plan_of(const SparsePattern& pattern) {
  return derived_from<Plan>(pattern, "coalesce", [&] { return make_plan(pattern); });
}

}  // namespace

SparsePattern coalesced(const SparsePattern& pattern) {
  const Plan& plan = plan_of(pattern);
  return plan.places.defined() ? plan.places : pattern;
}

Tensor coalesced_values(const SparsePattern& pattern, const Tensor& values, Reduce reduce) {
  const Plan& plan = plan_of(pattern);
  return plan.places.defined() ? scatter_groups(values, plan.place_of_entry, reduce) : values;
}

Tensor place_of_entries(const SparsePattern& pattern) {
  const Plan& plan = plan_of(pattern);
  return plan.places.defined() ? plan.place_of_entry->index()
                               : arange(pattern.nnz(), pattern.device());
}

}  // namespace gnn::detail
