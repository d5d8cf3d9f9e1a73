#include <gnn/data/hetero_transforms.h>
#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/sparse/products.h>

#include "data/internal/stores.h"
#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/edge_values.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kMetaPaths = "add_metapaths";

Data with_missing_reverses(const Data& data) {
  const EdgeIndex& edges = data.edge_index;
  const Tensor lone =
      mask_to_index(find_sorted(sort(pair_keys(edges)).values, pair_keys(edges.reversed())) < 0);
  if (lone.numel() == 0) return data;
  Data both = take_fields(data, {.edges = cat({arange(edges.num_edges(), lone.device()), lone})});
  both.edge_index = edges_between(cat({edges.source(), take_rows(edges.target(), lone)}),
                                  cat({edges.target(), take_rows(edges.source(), lone)}),
                                  edges.num_nodes(), edges.num_nodes());
  return both;
}

/// A row for each source. In float64, which counts paths exactly and which autocast leaves alone.
SparseMatrix path_counts(const EdgeStore& store, bool weighted) {
  const EdgeIndex& edges = store.edge_index;
  if (!weighted || !store.edge_weight.defined())
    return {edges.adjacency().t(), ones({edges.num_edges()}, DType::Float64, edges.device())};
  require_edge_weights(kMetaPaths, edges, store.edge_weight);
  return {edges.adjacency().t(), store.edge_weight.to(DType::Float64)};
}

Data follow_metapath(const HeteroData& data, const std::vector<EdgeType>& path, bool weighted) {
  SparseMatrix paths = path_counts(data[path[0]], weighted);
  DType dtype = DType::Float32;
  for (size_t step = 0; step < path.size(); ++step) {
    const EdgeStore& store = data[path[step]];
    if (store.edge_weight.defined()) dtype = promote_types(dtype, store.edge_weight.dtype());
    if (step == 0) continue;
    GNN_CHECK(path[step - 1].target == path[step].source, kMetaPaths,
              "'{}' cannot follow '{}', which ends at another node type", to_string(path[step]),
              to_string(path[step - 1]));
    paths = matmul(paths, path_counts(store, weighted));
  }
  return {.edge_index = EdgeIndex(paths.pattern().t()),
          .edge_weight = weighted ? paths.values().to(dtype) : Tensor()};
}

}  // namespace

Data to_undirected(const Data& data) {
  require_consistent("to_undirected", data);
  return data.edge_index.defined() ? with_missing_reverses(data) : data;
}

HeteroData to_undirected(HeteroData data, const ToUndirectedOptions& options) {
  require_consistent("to_undirected", data);
  for (const EdgeType& type : std::vector(data.edge_types())) {
    const EdgeType reverse{type.target, "rev_" + type.relation, type.source};
    const bool is_a_reverse = type.relation.starts_with("rev_") &&
                              data.has(EdgeType{type.target, type.relation.substr(4), type.source});
    if (is_a_reverse || data.has(reverse)) continue;
    Data& edges = data[type];
    if (options.merge && type.source == type.target) {
      edges = with_missing_reverses(edges);
    } else {
      data[reverse] = {{edges}};
      data[reverse].edge_index = edges.edge_index.reversed();
    }
  }
  return data;
}

HeteroData add_metapaths(HeteroData data, const std::vector<std::vector<EdgeType>>& metapaths,
                         const AddMetaPathsOptions& options) {
  require_consistent(kMetaPaths, data);
  const Metadata original = data.metadata();
  for (size_t i = 0; i < metapaths.size(); ++i) {
    const std::vector<EdgeType>& path = metapaths[i];
    GNN_CHECK(path.size() >= 2, kMetaPaths, "path {} needs two or more relations, and has {}", i,
              path.size());
    const EdgeType type{path.front().source, fmt::format("metapath_{}", i), path.back().target};
    GNN_CHECK(!data.has(type), kMetaPaths, "'{}' exists already; add all paths in one call",
              to_string(type));
    const Data edges = follow_metapath(data, path, options.weighted);
    data[type] = {{edges}};
  }
  // A type may have known its count only from a relation that now goes.
  for (const std::string& type : original.node_types) {
    if (!count_nodes(data[type])) data[type].set_num_nodes(data.num_nodes(type));
  }
  for (const EdgeType& type : original.edge_types) {
    const bool stays = options.keep_same_node_type && type.source == type.target;
    if (options.drop_orig_edge_types && !stays) data.erase(type);
  }
  for (const std::string& type : original.node_types) {
    const auto touches = [&](const EdgeType& edge) {
      return edge.source == type || edge.target == type;
    };
    if (options.drop_unconnected_node_types && std::ranges::none_of(data.edge_types(), touches))
      data.erase(type);
  }
  return data;
}

}  // namespace gnn
