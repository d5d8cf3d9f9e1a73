#include "data/src/transforms/parts.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>

namespace gnn::detail {

DType real_type(const Data& data) {
  for (const Features& given :
       {data.x, Features(data.pos), Features(data.edge_weight), Features(data.edge_attr)}) {
    if (given.defined() && given.dtype() == DType::Float64) return DType::Float64;
  }
  return DType::Float32;
}

const EdgeIndex& checked_edges(std::string_view op, const Data& data) {
  require(data.edge_index.defined(), op, "the graph has no edge_index");
  require_consistent(op, data);
  return data.edge_index;
}

Tensor weights_or_ones(std::string_view op, const Data& data) {
  const EdgeIndex& edges = checked_edges(op, data);
  require_edge_weights(op, edges, data.edge_weight);
  if (data.edge_weight.defined()) return data.edge_weight.to(real_type(data));
  return ones({edges.num_edges()}, real_type(data), edges.device());
}

Features with_columns(std::string_view op, const Features& old, const Tensor& more) {
  if (!old.defined()) return more;
  const Tensor cast = more.to(old.device()).to(old.dtype());
  require(
      is_floating(old.dtype()) || all(cast.to(more.dtype()) == more.to(old.device())).item<bool>(),
      op, "its values would be rounded to join features of the type {}", to_string(old.dtype()));
  if (!old.is_sparse()) {
    const Tensor dense = old;
    require(dense.dim() == 1 || dense.dim() == 2, op, "cannot add columns to {}", dense);
    return cat({dense.dim() == 1 ? dense.unsqueeze(1) : dense, cast}, 1);
  }
  const SparseMatrix &left = old.sparse(), right = SparseMatrix::from_dense(cast);
  return SparseMatrix::from_coo(
             cat({left.pattern().row_indices(), right.pattern().row_indices()}),
             cat({left.pattern().col_indices(), right.pattern().col_indices() + left.cols()}),
             cat({left.values(), right.values()}), left.rows(), left.cols() + right.cols())
      .coalesce();
}

void require_no_edge_fields(std::string_view op, const Data& data) {
  for (const Field& field : fields_of(data)) {
    require(field.kind != FieldKind::Edge, op,
            "it replaces the edges, and so would lose {}; remove that first", field.key());
  }
}

}  // namespace gnn::detail
