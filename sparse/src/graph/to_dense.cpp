#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/scatter.h>
#include <gnn/sparse/to_dense.h>

#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/edge_values.h"

namespace gnn {
namespace {

using namespace detail;

// Where each node stands in a padded batch.
struct Padding {
  Tensor graph, position, sizes;
  int64_t graphs, width;
  bool may_cut;
};

Padding padding_of(std::string_view op, const Tensor& batch, int64_t nodes, Device device,
                   const ToDenseAdjOptions& options) {
  const Tensor graph = batch.defined() ? batch : zeros({nodes}, DType::Int64, device);
  GNN_CHECK(is_integer(graph.dtype()) && graph.shape() == Shape{nodes} && graph.device() == device,
            op, "batch must hold an integer for each of the {} nodes on {}, got {}", nodes,
            to_string(device), describe(graph));
  GNN_CHECK(options.max_num_nodes.value_or(0) >= 0 && options.batch_size.value_or(0) >= 0, op,
            "max_num_nodes and batch_size must not be negative");
  const int64_t graphs = options.batch_size ? *options.batch_size
                         : batch.defined()  ? size_covering(graph)
                                            : 1;
  const GroupsPtr groups = Groups::of(op, graph, graphs);
  const Tensor sizes = groups->lengths().to(DType::Int64);
  Tensor sorted_place = arange(nodes, device);
  if (groups->order().defined())
    sorted_place = scatter(sorted_place, groups->order(), {.dim_size = nodes});
  const int64_t width = options.max_num_nodes ? *options.max_num_nodes
                        : graphs > 0          ? amax(sizes).item<int64_t>()
                                              : 0;
  return {groups->index(), sorted_place - take_rows(groups->offsets(), groups->index()),
          sizes,           graphs,
          width,           options.max_num_nodes.has_value()};
}

int64_t count_places(std::string_view op, const Shape& shape) {
  double count = 1;
  for (const int64_t size : shape) count *= static_cast<double>(size);
  GNN_CHECK(count < kMaxIndex, op, "the padded shape {} is past the limit of 2^31 - 2 places",
            to_string(shape));
  return static_cast<int64_t>(count);
}

// Adds each row into its place. Those that `fits`, if defined, leaves out go to a spare place.
Tensor placed(std::string_view op, const Tensor& rows, const Tensor& place, const Tensor& fits,
              Shape shape) {
  const int64_t count = count_places(op, shape), size = count + (fits.defined() ? 1 : 0);
  const Tensor index = fits.defined() ? where(fits, place, count) : place;
  const Tensor sums = rows.is_floating()
                          ? sum_groups_once(rows, Groups::of(op, freeze(index), size))
                          : scatter(rows.to(DType::Int64), index, {.dim_size = size});
  shape.insert(shape.end(), rows.shape().begin() + 1, rows.shape().end());
  return (fits.defined() ? sums.slice(0, 0, count) : sums).to(rows.dtype()).reshape(shape);
}

}  // namespace

PaddedNodes to_dense_batch(const Tensor& x, const Tensor& batch,
                           const ToDenseBatchOptions& options) {
  constexpr std::string_view kOp = "to_dense_batch";
  GNN_CHECK(x.defined() && x.dim() > 0, kOp, "needs a row for each node, got {}", describe(x));
  const Padding pad =
      padding_of(kOp, batch, x.size(0), x.device(), {options.max_num_nodes, options.batch_size});
  Tensor out = placed(kOp, x, pad.graph * pad.width + pad.position,
                      pad.may_cut ? pad.position < pad.width : Tensor(), {pad.graphs, pad.width});
  const Tensor mask = arange(pad.width, x.device()) < pad.sizes.unsqueeze(1);
  if (options.fill_value != 0) {
    out =
        where(as_column(mask, out.dim()), out, full({}, options.fill_value, x.dtype(), x.device()));
  }
  return {out, mask};
}

Tensor from_dense_batch(const Tensor& x, const Tensor& mask) {
  GNN_CHECK(x.defined() && x.dim() >= 2 && mask.defined() && mask.dtype() == DType::Bool &&
                mask.shape() == (Shape{x.size(0), x.size(1)}),
            "from_dense_batch", "needs [B, M, ...] and a bool mask [B, M], got {} and {}",
            describe(x), describe(mask));
  return flatten(x, 0, 1)[flatten(mask)];
}

Tensor to_dense_adj(const EdgeIndex& edges, const Tensor& batch, const Tensor& edge_attr,
                    const ToDenseAdjOptions& options) {
  constexpr std::string_view kOp = "to_dense_adj";
  require_row_for_each_edge(kOp, edges, edge_attr);
  GNN_CHECK(!edge_attr.defined() || edge_attr.is_floating(), kOp,
            "needs floating edge_attr, got {}", describe(edge_attr));
  const Padding pad = padding_of(kOp, batch, edges.num_nodes(), edges.device(), options);
  const Tensor graph = take_rows(pad.graph, edges.source());
  if (batch.defined() && !is_capturing()) {
    const Tensor crosses = graph != take_rows(pad.graph, edges.target());
    GNN_CHECK(!any(crosses).item<bool>(), kOp, "edge {} joins two graphs of the batch",
              argmax(crosses, 0).item<int64_t>());
  }
  const Tensor row = take_rows(pad.position, edges.source());
  const Tensor column = take_rows(pad.position, edges.target());
  const Tensor values =
      edge_attr.defined() ? edge_attr : ones({edges.num_edges()}, DType::Float32, edges.device());
  return placed(kOp, values, (graph * pad.width + row) * pad.width + column,
                pad.may_cut ? maximum(row, column) < pad.width : Tensor(),
                {pad.graphs, pad.width, pad.width});
}

}  // namespace gnn
