// Graphs and sparse matrices as the entries of a StateDict. What is loaded takes the place of what
// was held, whatever its size; an equal pattern is kept, with all that was derived from it.

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/edge_index.h>
#include <gnn/sparse/features.h>

#include "sparse/internal/pattern.h"

namespace gnn::detail {
namespace {

StateDict split_pattern(const SparsePattern& pattern, const std::string& suffix) {
  return {{suffix, stack({pattern.row_indices(), pattern.col_indices()})},
          {".size", tensor({pattern.rows(), pattern.cols()})}};
}

bool have_equal_entries(const SparsePattern& a, const SparsePattern& b) {
  return a.rows() == b.rows() && a.cols() == b.cols() && a.nnz() == b.nnz() &&
         all((a.row_indices() == b.row_indices()) & (a.col_indices() == b.col_indices()))
             .item<bool>();
}

// PyTorch saves an edge_index with no size, which is then that of the held one.
SparsePattern join_pattern(const FindPart& find, const std::string& suffix,
                           const SparsePattern& held, Device device) {
  const Tensor indices = find(suffix), size = find(".size");
  if (!indices.defined() && !size.defined()) return held;
  GNN_CHECK(indices.defined() && is_integer(indices.dtype()) && indices.dim() == 2 &&
                indices.size(0) == 2,
            "its indices", "must be integers [2, entries], got {}", describe(indices));
  GNN_CHECK(size.defined() ? is_integer(size.dtype()) && size.shape() == Shape{2} : held.defined(),
            "its size", "must be two integers, got {}", describe(size));
  const std::vector<int64_t> sizes =
      size.defined() ? size.to_vector<int64_t>() : std::vector{held.rows(), held.cols()};
  const Tensor placed = indices.to(device);
  const SparsePattern loaded(placed[0], placed[1], sizes[0], sizes[1]);
  return held.defined() && have_equal_entries(loaded, held) ? held : loaded;
}

SparsePattern by_source(const EdgeIndex& edges) { return edges.adjacency().t(); }

}  // namespace

StateDict BufferParts<SparsePattern>::split(const SparsePattern& held) {
  return split_pattern(held, ".indices");
}

SparsePattern BufferParts<SparsePattern>::join(const FindPart& find, const SparsePattern& held,
                                               Device device) {
  return join_pattern(find, ".indices", held, device);
}

StateDict BufferParts<EdgeIndex>::split(const EdgeIndex& held) {
  return split_pattern(by_source(held), "");
}

EdgeIndex BufferParts<EdgeIndex>::join(const FindPart& find, const EdgeIndex& held, Device device) {
  return EdgeIndex(join_pattern(find, "", by_source(held), device).t());
}

StateDict BufferParts<SparseMatrix>::split(const SparseMatrix& held) {
  StateDict parts = BufferParts<SparsePattern>::split(held.pattern());
  parts.emplace_back(".values", held.values().detach());
  return parts;
}

SparseMatrix BufferParts<SparseMatrix>::join(const FindPart& find, const SparseMatrix& held,
                                             Device device) {
  const Tensor values = find(".values");
  if (!values.defined() && !find(".indices").defined()) return held;
  const SparsePattern pattern = BufferParts<SparsePattern>::join(find, held.pattern(), device);
  GNN_CHECK(values.defined() && values.is_floating(), "its values", "must be floating, got {}",
            describe(values));
  const DType dtype = held.defined() ? held.dtype() : values.dtype();
  return {pattern, values.detach().to(device).to(dtype).clone()};
}

void BufferParts<SparseMatrix>::assign(SparseMatrix& held, const SparseMatrix& joined) {
  // Values that are being trained must stay the tensor that gets the gradient.
  if (held.defined() && held.values().requires_grad() && held.pattern().is_same(joined.pattern())) {
    held.values().detach().copy_(joined.values().detach());
  } else {
    held = joined;
  }
}

StateDict BufferParts<Features>::split(const Features& held) {
  if (held.is_sparse()) return BufferParts<SparseMatrix>::split(held.sparse());
  return {{"", held.to_dense().detach()}};
}

Features BufferParts<Features>::join(const FindPart& find, const Features& held, Device device) {
  if (const Tensor dense = find(""); dense.defined()) {
    return dense.detach().to(device).to(held.defined() ? held.dtype() : dense.dtype()).clone();
  }
  const SparseMatrix sparse = BufferParts<SparseMatrix>::join(
      find, held.is_sparse() ? held.sparse() : SparseMatrix(), device);
  return sparse.defined() ? Features(sparse) : held;
}

}  // namespace gnn::detail
