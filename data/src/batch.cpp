#include <gnn/data/batch.h>
#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>

#include "data/internal/stores.h"
#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/edge_values.h"
#include "sparse/internal/ranges.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kBatchOp = "Batch";

template <class Count>
Tensor ptr_of(const std::vector<Data>& graphs, const Count& count) {
  std::vector<int64_t> starts = {0};
  for (const Data& graph : graphs) starts.push_back(starts.back() + std::invoke(count, graph));
  return freeze(tensor(starts).to(device_of(graphs[0])));
}

/// Along the first dimension, or with `dim` -1 the last. A graph that `may_lack` the field has no
/// row.
template <class Get>
Tensor joined(const std::vector<Data>& graphs, std::string_view name, const Get& get, int dim = 0,
              bool (*may_lack)(const Data&) = nullptr) {
  const auto other_sizes = [dim](const Tensor& part) {
    Shape sizes = part.shape();
    (dim == 0 ? sizes.front() : sizes.back()) = 0;
    return sizes;
  };
  std::vector<Tensor> parts;
  size_t first_graph = 0;
  for (size_t graph = 0; graph < graphs.size(); ++graph) {
    const Tensor part = std::invoke(get, graphs[graph]);
    if (!part.defined() && may_lack != nullptr && may_lack(graphs[graph])) continue;
    if (parts.empty()) first_graph = graph;
    parts.push_back(part.defined() && part.dim() == 0 ? part.unsqueeze(0) : part);
    const Tensor &first = parts.front(), &last = parts.back();
    const bool is_alike = first.defined() && last.defined()
                              ? other_sizes(first) == other_sizes(last) &&
                                    first.dtype() == last.dtype() && first.device() == last.device()
                              : first.defined() == last.defined();
    GNN_CHECK(is_alike, kBatchOp, "{} is {} in graph {}, and {} in graph {}", name, describe(first),
              first_graph, describe(last), graph);
  }
  return parts[0].defined() ? cat(parts, dim) : Tensor();
}

/// For each row under `ptr`, the first node of its graph.
Tensor first_nodes(const Batch& batch, const Tensor& ptr) {
  return take_rows(batch.ptr, range_of_each(kBatchOp, ptr));
}

Features joined_features(const std::vector<Data>& graphs, const Batch& batch) {
  for (const Data& graph : graphs) {
    GNN_CHECK(graph.x.is_sparse() == graphs[0].x.is_sparse(), kBatchOp,
              "x is sparse in some graphs, and not in others");
    GNN_CHECK(!graph.x.is_sparse() || graph.x.size(1) == graphs[0].x.size(1), kBatchOp,
              "x has {} columns in one graph, and {} in another", graphs[0].x.size(1),
              graph.x.size(1));
  }
  if (!graphs[0].x.is_sparse()) return joined(graphs, "x", &Data::x);
  const auto of_x = [&](auto get) {
    return joined(graphs, "x", [&](const Data& graph) { return get(graph.x.sparse()); });
  };
  const Tensor shifts =
      first_nodes(batch, ptr_of(graphs, [](const Data& graph) { return graph.x.sparse().nnz(); }));
  return SparseMatrix::from_coo(
      of_x([](const SparseMatrix& x) { return x.pattern().row_indices(); }) + shifts,
      of_x([](const SparseMatrix& x) { return x.pattern().col_indices(); }),
      of_x([](const SparseMatrix& x) { return x.values(); }), batch.batch.numel(),
      graphs[0].x.size(1));
}

Tensor joined_field(const std::vector<Data>& graphs, const Field& field, const Batch& batch) {
  const auto get = [&](const Data& graph) { return field.of(graph); };
  if (field.kind == FieldKind::Edge)
    return joined(graphs, field.key(), get, 0,
                  [](const Data& graph) { return graph.num_edges() == 0; });
  if (field.kind != FieldKind::NodeIndex) return joined(graphs, field.key(), get);
  const Tensor indices = joined(graphs, field.key(), get, -1);
  const Tensor shifts =
      first_nodes(batch, ptr_of(graphs, [&](const Data& graph) { return get(graph).size(-1); }));
  return indices + shifts.to(indices.device()).to(indices.dtype());
}

/// Edges, or the items of an attribute that names nodes, which a user may have set in any order.
struct ItemsByGraph {
  /// `items` is [nodes of an item, items].
  ItemsByGraph(const Batch& batch, const Tensor& items, std::string_view name) {
    const Tensor nodes = items.to(batch.ptr.device()).reshape({items.numel()});
    const Tensor graphs =
        gather_groups(range_of_each(kBatchOp, batch.ptr),
                      Groups::of(fmt::format("{}: {}", kBatchOp, name), nodes, batch.num_nodes()))
            .reshape(items.shape());
    GNN_CHECK(items.numel() == 0 || all(graphs == graphs[0]).item<bool>(), kBatchOp,
              "an item of {} names nodes of two graphs", name);
    const GroupsPtr groups = Groups::of(kBatchOp, graphs[0], batch.num_graphs());
    ptr = freeze(groups->offsets().to(DType::Int64));
    if (groups->order().defined()) order = groups->order().to(DType::Int64);
  }

  /// `order` is undefined if they stand graph by graph.
  Tensor ptr, order;
};

/// The rows of some ranges, laid end to end.
struct Picked {
  Picked(const Tensor& old_ptr, const Tensor& chosen) {
    const Tensor starts = take_rows(old_ptr, chosen);
    ptr = freeze(offsets_of(take_rows(old_ptr, chosen + 1) - starts));
    range = range_of_each(kBatchOp, ptr);
    shifts = starts - ptr.slice(0, 0, -1);
    rows = arange(range.numel(), range.device()) + take_rows(shifts, range);
  }

  Picked(const ItemsByGraph& items, const Tensor& chosen) : Picked(items.ptr, chosen) {
    if (items.order.defined()) rows = take_rows(items.order, rows);
  }

  Tensor ptr, range, shifts, rows;
};

}  // namespace

Data detail::join_edge_fields(const std::vector<Data>& graphs) {
  Data all;
  for (const Data& graph : graphs) {
    for (const Field& field : fields_of(graph)) {
      if (!field.of(all).defined()) field.in(all) = joined_field(graphs, field, {});
    }
  }
  return all;
}

Batch Batch::from_data_list(const std::vector<Data>& graphs) {
  GNN_CHECK(!graphs.empty(), kBatchOp, "needs at least one graph");
  for (size_t i = 0; i < graphs.size(); ++i) {
    const std::string op = fmt::format("{}: graph {}", kBatchOp, i);
    require_consistent(op, graphs[i]);
    require_graph_rows(op, graphs[i], 1);
    require_node_indices(op, graphs[i]);
  }
  Batch all;
  all.ptr = ptr_of(graphs, &Data::num_nodes);
  all.edge_ptr = ptr_of(graphs, &Data::num_edges);
  all.label_ptr = ptr_of(graphs, count_labels);
  all.batch = range_of_each(kBatchOp, all.ptr);
  all.x = joined_features(graphs, all);
  for (const Data& graph : graphs) {
    for (const Field& field : fields_of(graph)) {
      if (!field.of(all).defined()) field.in(all) = joined_field(graphs, field, all);
    }
  }

  const Tensor none = zeros({0}, DType::Int64, all.ptr.device());
  const Tensor shifts = first_nodes(all, all.edge_ptr);
  const auto ends = [&](const Tensor& (EdgeIndex::*side)() const) {
    return shifts + joined(graphs, "edge_index", [&](const Data& graph) {
             return graph.edge_index.defined() ? (graph.edge_index.*side)() : none;
           });
  };
  all.edge_index = edges_between(ends(&EdgeIndex::source), ends(&EdgeIndex::target),
                                 all.batch.numel(), all.batch.numel());
  return all;
}

Batch Batch::operator[](const Tensor& graphs) const {
  if (!ptr.defined()) return from_data_list({*this})[graphs];
  require_consistent(kBatchOp, *this);
  require_graph_rows(kBatchOp, *this, num_graphs());
  const auto covers = [&](const Tensor& starts, int64_t rows) {
    return starts.defined() && starts.shape() == ptr.shape() && starts[-1].item<int64_t>() == rows;
  };
  GNN_CHECK(covers(ptr, num_nodes()) &&
                (count_labels(*this) == 0 || covers(label_ptr, count_labels(*this))),
            kBatchOp, "its nodes or labels have changed in number since it was made");
  const Tensor given = graphs.to(ptr.device());
  const Tensor chosen = given.dtype() == DType::Bool
                            ? arange(num_graphs(), ptr.device())[given]
                            : Groups::of(kBatchOp, given, num_graphs())->index();
  // A loader picks from one batch many times, so the items are sorted once.
  const std::string key =
      fmt::format("by graph {}", Groups::of(kBatchOp, ptr, num_nodes() + 1)->id());
  const EdgeIndex all_edges =
      edge_index.defined() ? edge_index
                           : EdgeIndex(zeros({2, 0}, DType::Int64, ptr.device()), num_nodes());
  const auto& edges_by_graph = derived_from<ItemsByGraph>(all_edges.adjacency(), key, [&] {
    return ItemsByGraph(*this, all_edges.to_tensor(), "edge_index");
  });
  const Picked nodes(ptr, chosen), edges(edges_by_graph, chosen), labels(label_ptr, chosen);
  const auto renumber = [&](const Tensor& indices) {
    const Tensor near = indices.to(ptr.device());
    const auto sort_items = [&] {
      return ItemsByGraph(*this, as_items(near), "a node_index attribute");
    };
    const Picked items(*derived_from<ItemsByGraph>(indices, key, sort_items), chosen);
    return (index_select(near, -1, items.rows) - take_rows(nodes.shifts, items.range))
        .to(indices.dtype())
        .to(indices.device());
  };
  Batch picked{take_fields(*this, {nodes.rows, edges.rows, labels.rows, chosen, renumber}),
               nodes.range, nodes.ptr, edges.ptr, labels.ptr};
  const Tensor shifts = take_rows(nodes.shifts, edges.range);
  picked.edge_index = edges_between(take_rows(all_edges.source(), edges.rows) - shifts,
                                    take_rows(all_edges.target(), edges.rows) - shifts,
                                    nodes.rows.numel(), nodes.rows.numel());
  return picked;
}

Data Batch::get_example(int64_t graph) const { return (*this)[tensor({graph})]; }

std::vector<Data> Batch::to_data_list() const {
  std::vector<Data> graphs;
  graphs.reserve(num_graphs());
  for (int64_t graph = 0; graph < num_graphs(); ++graph) graphs.push_back(get_example(graph));
  return graphs;
}

Batch Batch::to(Device device) const {
  const auto moved = [&](const Tensor& index) {
    return !index.defined() || index.device() == device ? index : freeze(index.to(device));
  };
  return {Data::to(device), moved(batch), moved(ptr), moved(edge_ptr), moved(label_ptr)};
}

Batch Batch::to(DType dtype) const { return {Data::to(dtype), batch, ptr, edge_ptr, label_ptr}; }

}  // namespace gnn
