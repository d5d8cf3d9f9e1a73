// Sparse times sparse: first the result's pattern, which is cached, and then its values.

#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/sparse/products.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/map.h"
#include "sparse/internal/coalesce.h"
#include "sparse/internal/ranges.h"
#include "sparse/src/matmul/spgemm_kernel.h"
#include "sparse/src/matmul/spgemm_rows.h"

namespace gnn {
namespace {

using namespace detail;

// The pairs of entries can far outnumber the places that they reach, so they are listed for a few
// rows of `a` at a time.
SparsePattern product_pattern(const SparsePattern& a, const SparsePattern& b) {
  if (!a.device().is_cuda()) return product_pattern_by_rows(a, b);
  const int64_t most_pairs = std::max({int64_t{1} << 18, a.rows(), b.cols()});
  const Groups& rows_of_b = *row_groups(b);
  const Tensor& starts = row_groups(a)->offsets();
  const std::vector<int64_t> first_entry = starts.to_vector<int64_t>();
  const std::vector<int64_t> first_pair =
      take_rows(offsets_of(take_rows(rows_of_b.lengths(), a.col_indices())), starts)
          .to_vector<int64_t>();

  std::vector<Tensor> rows = {zeros({0}, DType::Int64, a.device())};
  std::vector<Tensor> columns = rows;
  int64_t places = 0;
  for (int64_t begin = 0, end = 0; begin < a.rows(); begin = end) {
    end =
        first_above(first_pair.data(), begin + 2, a.rows() + 1, first_pair[begin] + most_pairs) - 1;
    const auto part = [&](const Tensor& index) {
      return index.slice(0, first_entry[begin], first_entry[end]);
    };
    const auto [of_a, of_b] = members_of("matmul", rows_of_b, part(a.col_indices()));
    const SparsePattern reached =
        coalesced({freeze(take_rows(part(a.row_indices()), of_a)),
                   freeze(take_rows(b.col_indices(), of_b)), a.rows(), b.cols()});
    places += reached.nnz();
    GNN_CHECK(places <= kMaxIndex, "matmul", "{} times {} has more than 2^31 - 1 entries",
              describe(a), describe(b));
    rows.push_back(reached.row_indices());
    columns.push_back(reached.col_indices());
  }
  return {freeze(cat(rows)), freeze(cat(columns)), a.rows(), b.cols()};
}

// a bᵀ at the entries of `places`, upcast. Each of the three is coalesced, or the transpose of one
// that is, and so the same op gives its own gradients. With `is_whole`, `a` and bᵀ are coalesced,
// and `places` is the pattern of their product.
Tensor masked_product(const SparsePattern& places, const SparseMatrix& a, const SparseMatrix& b,
                      bool is_whole = false) {
  const DType dtype = accumulator_of(promote_types(a.dtype(), b.dtype()));
  const Tensor left = contiguous(a.values(), dtype);
  const Tensor right = contiguous(b.values(), dtype);
  const auto view = [](const SparsePattern& pattern, const Tensor& values) {
    return SparseDotKernel::Matrix{csr_of(pattern), address(values),
                                   address<int32_t>(row_groups(pattern)->order())};
  };
  const Tensor out = empty({places.nnz()}, dtype, places.device());
  if (is_whole && !places.device().is_cuda()) {
    product_values_by_rows(places, a.pattern(), left, b.pattern().t(), right, out);
  } else {
    run(places.device(),
        SparseDotKernel{places.nnz(), address<int64_t>(places.row_indices()),
                        address<int64_t>(places.col_indices()), view(a.pattern(), left),
                        view(b.pattern(), right), address(out), dtype});
  }

  const auto gradient = [](const SparsePattern& own, const SparsePattern& result,
                           const SparseMatrix& other) {
    return [own, result, pattern = other.pattern().t(),
            values = Saved(other.values())](const Tensor& grad) {
      return masked_product(own, {result, grad}, {pattern, values.get()});
    };
  };
  return record("matmul", out,
                {{a.values(), gradient(a.pattern(), places, b)},
                 {b.values(), gradient(b.pattern(), places.t(), a)}});
}

}  // namespace

SparseMatrix matmul(const SparseMatrix& a, const SparseMatrix& b) {
  GNN_CHECK(a.cols() == b.rows() && a.device() == b.device(), "matmul",
            "{} and {} do not match in shape or device", describe(a.pattern()),
            describe(b.pattern()));
  const SparseMatrix left = a.to(accumulator_of(a.dtype())).coalesce();
  const SparseMatrix right = b.to(accumulator_of(b.dtype())).coalesce();
  const SparsePattern places = derived_from_pair(left.pattern(), right.pattern(), "product", [&] {
    return product_pattern(left.pattern(), right.pattern());
  });
  const DType dtype = autocast_type(promote_types(a.dtype(), b.dtype()));
  return {places, masked_product(places, left, right.t(), /*is_whole=*/true).to(dtype)};
}

}  // namespace gnn
