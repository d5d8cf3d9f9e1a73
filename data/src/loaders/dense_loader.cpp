#include <gnn/data/dense_loader.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/to_dense.h>

#include "data/internal/fields.h"
#include "data/src/loaders/graph_plan.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn {
namespace {

using namespace detail;

constexpr std::string_view kToDenseOp = "ToDense";
constexpr const char* kDenseLoaderOp = "DenseDataLoader";

Data densified(const Data& graph, std::optional<int64_t> padded_to) {
  require_consistent(kToDenseOp, graph);
  GNN_CHECK(graph.edge_index.defined(), kToDenseOp, "the graph has no edge_index");
  const int64_t nodes = graph.num_nodes(), size = padded_to.value_or(nodes);
  GNN_CHECK(nodes <= size, kToDenseOp, "a graph has {} nodes, and num_nodes is {}", nodes, size);
  GNN_CHECK(!graph.has(Owner::Node, "adj") && !graph.has(Owner::Node, "mask"), kToDenseOp,
            "the graph has a node attribute 'adj' or 'mask' already");
  const auto padded = [&](const Tensor& rows) {
    return to_dense_batch(rows, {}, {.max_num_nodes = size}).x[0];
  };
  const bool labels_nodes = nodes > 1 && count_labels(graph) == nodes;

  Data out = graph;
  Tensor values;
  for (const Field& field : fields_of(graph)) {
    if (field.kind == FieldKind::Node || (field.kind == FieldKind::Label && labels_nodes))
      field.in(out) = padded(field.of(graph));
    if (field.kind != FieldKind::Edge) continue;
    GNN_CHECK(field.member != nullptr && !values.defined(), kToDenseOp,
              "the adjacency holds edge_attr or edge_weight alone; remove {}", field.key());
    values = std::exchange(field.in(out), {});
  }
  if (graph.x.defined()) out.x = padded(graph.x.to_dense());
  out.edge_index = {};
  out.node("adj") = to_dense_adj(graph.edge_index, {}, values, {.max_num_nodes = size})[0];
  out.node("mask") = arange(size, graph.edge_index.device()) < nodes;
  return out;
}

bool has_equal_ranges(const Tensor& ptr, int64_t length) {
  return all(ptr == arange(ptr.numel(), ptr.device()) * length).item<bool>();
}

LoaderPlan stacking(LoaderPlan plan) {
  plan.new_maker = [new_maker = plan.new_maker] {
    return [make = new_maker()](const Tensor& chosen, uint64_t seed) {
      const std::any graphs = make(chosen, seed);
      return DenseBatch::from_batch(std::any_cast<const Batch&>(graphs));
    };
  };
  return plan;
}

}  // namespace

ToDense::ToDense(std::optional<int64_t> num_nodes)
    : Transform([num_nodes](const Data& graph) { return densified(graph, num_nodes); }) {
  GNN_CHECK(num_nodes.value_or(0) >= 0, kToDenseOp, "num_nodes must not be negative, got {}",
            num_nodes.value_or(0));
}

DenseBatch DenseBatch::from_batch(const Batch& graphs) {
  if (!graphs.ptr.defined()) return from_batch(Batch::from_data_list({graphs}));
  GNN_CHECK(
      graphs.has(Owner::Node, "adj") && graphs.node("adj").dim() >= 2 && graphs.num_edges() == 0,
      kDenseLoaderOp, "the graphs must have been through ToDense");
  const int64_t count = graphs.num_graphs(), size = graphs.node("adj").size(1);
  GNN_CHECK(has_equal_ranges(graphs.ptr, size), kDenseLoaderOp,
            "the graphs differ in size; give ToDense a num_nodes");
  const bool labels_graphs = count_labels(graphs) == 0 || has_equal_ranges(graphs.label_ptr, 1);
  GNN_CHECK(labels_graphs || has_equal_ranges(graphs.label_ptr, size), kDenseLoaderOp,
            "the labels must have one row for each graph, or for each node");
  const auto stacked = [&](const Tensor& rows) {
    Shape shape = with_rows(rows.shape(), size);
    shape.insert(shape.begin(), count);
    return rows.reshape(shape);
  };

  DenseBatch out;
  if (graphs.x.defined()) out.x = stacked(graphs.x.to_dense());
  for (const Field& field : fields_of(graphs)) {
    GNN_CHECK(field.kind != FieldKind::NodeIndex && field.kind != FieldKind::Edge, kDenseLoaderOp,
              "cannot stack {}; remove it", field.key());
    const bool of_nodes =
        field.kind == FieldKind::Node || (field.kind == FieldKind::Label && !labels_graphs);
    out.others[field.key()] = of_nodes ? stacked(field.of(graphs)) : field.of(graphs);
  }
  const auto take = [&](const char* key) {
    const auto entry = out.others.extract(key);
    return entry.empty() ? Tensor() : entry.mapped();
  };
  out.adj = take("node.adj");
  out.mask = take("node.mask");
  out.y = take("y");
  out.pos = take("pos");
  return out;
}

DenseDataLoader::DenseDataLoader(const Batch& graphs, const DataLoaderOptions& options)
    : Loader(stacking(plan_for_graphs(kDenseLoaderOp, graphs, options))) {}

}  // namespace gnn
