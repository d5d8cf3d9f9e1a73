#include <gnn/data/transforms/structure.h>
#include <gnn/indexing/count.h>
#include <gnn/indexing/gather.h>
#include <gnn/indexing/sort.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>

#include "data/src/transforms/parts.h"
#include "gnn/internal/base/shapes.h"

namespace gnn {

using namespace detail;

namespace {

Tensor with_more_rows(const Tensor& values, int64_t rows, double fill = 0) {
  return cat(
      {values, full(with_rows(values.shape(), rows), fill, values.dtype(), values.device())});
}

Features with_empty_row(const Features& x) {
  if (!x.is_sparse()) return with_more_rows(x, 1);
  const SparseMatrix& a = x.sparse();
  return SparseMatrix::from_coo(a.pattern().row_indices(), a.pattern().col_indices(), a.values(),
                                a.rows() + 1, a.cols());
}

Data with_virtual_node(const Data& data) {
  const EdgeIndex& edges = checked_edges("VirtualNode", data);
  const int64_t nodes = data.num_nodes();
  Data grown = data;
  if (data.x.defined()) grown.x = with_empty_row(data.x);
  for (const Field& field : fields_of(data)) {
    Tensor& values = field.in(grown);
    if (field.kind == FieldKind::Node || (field.kind == FieldKind::Label && has_node_labels(data)))
      values = with_more_rows(values, 1);
    if (field.kind == FieldKind::Edge)
      values = with_more_rows(values, 2 * nodes, field.name == "edge_weight" ? 1 : 0);
  }
  const Tensor others = arange(nodes, edges.device()), own = full_like(others, double(nodes));
  grown.edge_index = EdgeIndex(
      stack({cat({edges.source(), others, own}), cat({edges.target(), own, others})}), nodes + 1);
  const Tensor types =
      data.has(Owner::Edge, "edge_type") ? data.edge("edge_type") : zeros_like(edges.source());
  const double last = types.numel() == 0 ? 0 : amax(types).item<double>();
  grown.edge("edge_type") = with_more_rows(with_more_rows(types, nodes, last + 1), nodes, last + 2);
  return grown;
}

}  // namespace

VirtualNode::VirtualNode() : Transform(with_virtual_node) {}

LargestConnectedComponents::LargestConnectedComponents(int64_t num_components,
                                                       Connection connection)
    : Transform([=](const Data& data) {
        const Tensor labels =
            connected_components(checked_edges("LargestConnectedComponents", data), connection);
        const Tensor sizes = bincount(labels);
        if (sizes.numel() <= num_components) return data;
        return data.subgraph(
            index_to_mask(topk(sizes, num_components).indices, sizes.numel())[labels]);
      }) {
  require(num_components >= 1, "LargestConnectedComponents",
          "num_components must be at least 1, got {}", num_components);
}

}  // namespace gnn
