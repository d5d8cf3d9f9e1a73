#include "datasets/src/graph_parts.h"

#include <gnn/indexing/gather.h>
#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/undirected.h>

#include "data/internal/fields.h"
#include "datasets/internal/columns.h"
#include "datasets/internal/undirected.h"
#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/edge_values.h"
#include "sparse/internal/ranges.h"

namespace gnn::detail {
namespace {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
// A fuzzer would spend its time on the largest graphs that a few bytes may state.
constexpr int64_t kFreeNodes = 1 << 10, kFreeFeatures = 1 << 14;
#else
constexpr int64_t kFreeNodes = 1 << 24, kFreeFeatures = 1 << 28;
#endif
constexpr int64_t kPerEntry = 256;

void take_edge_values(Data& data, const Tensor& edges) {
  for (const Field& field : fields_of(data)) {
    if (field.kind == FieldKind::Edge) field.in(data) = take_rows(field.of(data), edges);
  }
}

/// Puts the items of each attribute that names nodes in the order of their graphs.
void sort_items_by_graph(Batch& data, std::string_view file) {
  for (const Field& field : fields_of(data)) {
    if (field.kind != FieldKind::NodeIndex) continue;
    const Tensor items = as_items(field.of(data));
    const Tensor graphs = data.batch[flatten(items)].reshape(items.shape());
    GNN_CHECK(all(graphs == graphs[0]).item<bool>(), file,
              "an item of {} names nodes of two graphs", field.key());
    field.in(data) = index_select(field.of(data), -1, argsort(graphs[0]));
  }
}

}  // namespace

EdgeIndex EdgeList::finish(int64_t nodes) {
  const Tensor from = tensor(std::exchange(sources, {}));
  return edges_between(from, tensor(std::exchange(targets, {})), nodes, nodes);
}

int64_t plausible_nodes(std::string_view file, int64_t nodes, int64_t entries) {
  const int64_t most = std::min(kMaxIndex, kFreeNodes + kPerEntry * entries);
  GNN_CHECK(nodes >= 0 && nodes <= most, file,
            "implies {} nodes, and the limit for a file of its size is {}; sparse ids belong in a "
            "text edge list",
            nodes, most);
  return nodes;
}

void require_room_for_features(std::string_view file, int64_t nodes, int64_t width,
                               int64_t entries) {
  const int64_t most = kFreeFeatures + kPerEntry * entries;
  GNN_CHECK(width <= most / std::max<int64_t>(nodes, 1), file,
            "implies {} features for each of {} nodes, and the limit for a file of its size is {} "
            "in all",
            width, nodes, most);
}

Tensor weights_unless_ones(const Tensor& weights) {
  return all(weights == 1).item<bool>() ? Tensor() : weights;
}

void set_edges(Data& data, const SparseMatrix& matrix) {
  data.edge_index = EdgeIndex(matrix.pattern().t());
  data.edge_weight = weights_unless_ones(matrix.values());
}

void cut_into_graphs(Batch& data, std::string_view file, const Tensor& ptr) {
  GNN_CHECK(ptr.dim() == 1 && ptr.numel() > 1 && ptr[-1].item<int64_t>() == data.num_nodes(), file,
            "the graphs' sizes do not add up to the {} nodes", data.num_nodes());
  data.batch = index_of_ptr(file, ptr);
  data.ptr = frozen_index(ptr);
  data.label_ptr = freeze(arange(ptr.numel()));
  sort_items_by_graph(data, file);
  const Tensor sources = data.edge_index.source(), targets = data.edge_index.target();
  const Tensor graph_of_edge = freeze(take_rows(data.batch, sources));
  const Tensor crosses = graph_of_edge != take_rows(data.batch, targets);
  GNN_CHECK(!any(crosses).item<bool>(), file, "edge {}, counted from 0, joins two graphs",
            argmax(crosses, 0).item<int64_t>());
  const GroupsPtr by_graph = Groups::of(file, graph_of_edge, data.num_graphs());
  data.edge_ptr = freeze(by_graph->offsets().to(DType::Int64));
  if (const Tensor& order = by_graph->order(); order.defined()) {
    data.edge_index = edges_between(take_rows(sources, order), take_rows(targets, order),
                                    data.num_nodes(), data.num_nodes());
    take_edge_values(data, order);
  }
}

int64_t make_undirected(GraphDataset& dataset) {
  Batch& data = dataset.data;
  std::vector<bool> is_kept(data.num_edges());
  const auto [edges, first] = to_undirected(data.edge_index, arange(data.num_edges()), Reduce::Min);
  data.edge_index = edges;
  take_edge_values(data, first);
  if (data.ptr.defined()) cut_into_graphs(data, "undirected", data.ptr);
  if (std::ranges::none_of(dataset.edge_columns, &Column::has_cells)) return 0;
  const std::vector<int64_t> rows = first.to_vector<int64_t>();
  for (Column& column : dataset.edge_columns) take_cells(column, rows);
  for (const int64_t row : rows) is_kept[row] = true;
  return std::count(is_kept.begin(), is_kept.end(), false);
}

bool seems_undirected(const EdgeIndex& edges) {
  const auto hash = [](uint64_t from, uint64_t to) {
    uint64_t bits = (from << 32U | to) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 32U) * 0x9E3779B97F4A7C15;
    return bits ^ bits >> 32U;
  };
  const Tensor sources = edges.source().contiguous(), targets = edges.target().contiguous();
  const int64_t *from = address<int64_t>(sources), *to = address<int64_t>(targets);
  uint64_t balance = 0;
  for (int64_t e = 0, count = edges.num_edges(); e < count; ++e)
    balance += hash(from[e], to[e]) - hash(to[e], from[e]);
  return balance == 0;
}

}  // namespace gnn::detail
