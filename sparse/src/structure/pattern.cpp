#include "sparse/internal/pattern.h"

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/index_check.h"
#include "gnn/internal/indexing/index_kernel.h"
#include "sparse/internal/divided_graph.h"

namespace gnn {
namespace detail {

const PatternSide& PatternSide::rows_of(const SparsePattern& pattern) {
  GNN_CHECK(pattern.defined(), "SparsePattern",
            "an undefined graph or sparse matrix was used; check defined() first");
  return *pattern.rows_;
}

SparsePattern PatternSide::make_pattern(std::string_view op, const Tensor& row_indices,
                                        const Tensor& col_indices, int64_t rows, int64_t cols,
                                        const Groups::ReportBadIndex& report) {
  require_index(op, row_indices);
  require_index(op, col_indices);
  require_plain(op, row_indices);
  require_plain(op, col_indices);
  require_same_device(op, row_indices, col_indices);
  GNN_CHECK(row_indices.shape() == col_indices.shape(), op,
            "the row and column indices, {} and {}, differ in shape", describe(row_indices),
            describe(col_indices));
  UncheckedIndex::require_vector(op, row_indices, rows);
  UncheckedIndex::require_vector(op, col_indices, cols);
  const UncheckedIndex both[] = {{row_indices, rows}, {col_indices, cols}};
  std::vector<IndexFacts> facts;
  return from_frozen(both[0].frozen, both[1].frozen, rows, cols, [&](int side) {
    if (facts.empty()) facts = check_indices(op, both, report);
    return facts[side];
  });
}

SparsePattern PatternSide::from_frozen(const Tensor& row_indices, const Tensor& col_indices,
                                       int64_t rows, int64_t cols,
                                       const std::function<IndexFacts(int side)>& facts) {
  const auto make_side = [&](int side, const Tensor& index, int64_t size) {
    auto made = std::make_shared<PatternSide>();
    static std::atomic<uint64_t> count = 0;
    made->id = count++;
    made->index = index;
    made->groups = Groups::of_frozen(index, size, [&] { return facts(side); });
    return made;
  };
  SparsePattern pattern;
  pattern.rows_ = make_side(0, row_indices, rows);
  pattern.cols_ = make_side(1, col_indices, cols);
  return pattern;
}

const Tensor& sorted_columns(const SparsePattern& pattern) {
  return derived_from<Tensor>(pattern, "columns", [&] {
    const Tensor& order = row_groups(pattern)->order();
    const Tensor columns = empty({pattern.nnz()}, DType::Int32, pattern.device());
    run(pattern.device(),
        SortColumnsKernel{address<int64_t>(pattern.col_indices()), address<int32_t>(order),
                          pattern.nnz(), address<int32_t>(columns)});
    return freeze(columns);
  });
}

std::string describe(const SparsePattern& pattern) {
  return fmt::format("a sparse [{}, {}] of {} entries on {}", pattern.rows(), pattern.cols(),
                     pattern.nnz(), to_string(pattern.device()));
}

}  // namespace detail

using namespace detail;

SparsePattern::SparsePattern(const Tensor& row_indices, const Tensor& col_indices, int64_t rows,
                             int64_t cols)
    : SparsePattern(PatternSide::make_pattern(
          "SparsePattern", row_indices, col_indices, rows, cols, [&](int64_t entry) {
            fail("SparsePattern", "entry {}, at ({}, {}), is outside a [{}, {}] matrix", entry,
                 row_indices[entry].item<int64_t>(), col_indices[entry].item<int64_t>(), rows,
                 cols);
          })) {}

int64_t SparsePattern::rows() const { return row_groups(*this)->size(); }
int64_t SparsePattern::cols() const { return col_groups(*this)->size(); }
const Tensor& SparsePattern::row_indices() const { return PatternSide::rows_of(*this).index; }
const Tensor& SparsePattern::col_indices() const { return PatternSide::rows_of(t()).index; }

SparsePattern SparsePattern::t() const {
  SparsePattern transposed = *this;
  std::swap(transposed.rows_, transposed.cols_);
  return transposed;
}

SparsePattern SparsePattern::to(Device device) const {
  if (device == this->device()) return *this;
  if (is_partitioned(*this)) return partitioned_to(*this, device);
  return {freeze(row_indices().to(device)), freeze(col_indices().to(device)), rows(), cols()};
}

}  // namespace gnn
