// The Laplacian has a block for each connected component, so each is solved by itself.

#include <gnn/indexing/gather.h>
#include <gnn/linalg/linalg.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/components.h>
#include <gnn/sparse/laplacian.h>
#include <gnn/sparse/matrix_ops.h>
#include <gnn/sparse/self_loops.h>

#include <cmath>
#include <map>

#include "sparse/internal/edge_values.h"
#include "sparse/src/graph/lanczos.h"

namespace gnn {
namespace {

using namespace detail;

constexpr std::string_view kEncodingOp = "laplacian_eigenvector_pe";

struct Component {
  std::vector<int64_t> nodes;
  ConnectedLaplacian laplacian;
};

/// float64 on the CPU, exactly symmetric, and with no loops and no zeros.
SparseMatrix checked_adjacency(const EdgeIndex& edges, const Tensor& edge_weight) {
  const Tensor given = edge_weight.defined() ? edge_weight.detach() : ones({edges.num_edges()});
  const auto [plain, weights] =
      remove_self_loops(edges.to(Device::cpu()), given.to(Device::cpu()).to(DType::Float64));
  GNN_CHECK(all(isfinite(weights) & (weights >= 0)).item<bool>(), kEncodingOp,
            "the weights must be finite, and not negative");
  const Tensor kept = mask_to_index(weights > 0);
  SparseMatrix a = SparseMatrix::from_coo(plain.target()[kept], plain.source()[kept], weights[kept],
                                          edges.num_nodes(), edges.num_nodes());
  if (a.nnz() == 0) return a;
  SparseMatrix mean = ((a + a.t()) / 2).coalesce();
  GNN_CHECK(all(abs((a - a.t()).coalesce().values()) <= 1e-5 * mean.values()).item<bool>(),
            kEncodingOp, "the graph or its weights are not symmetric; use to_undirected first");
  return mean;
}

std::vector<Component> components_of(const SparseMatrix& a) {
  const auto labels = connected_components(EdgeIndex(a.pattern())).to_vector<int64_t>();
  const auto degrees = sum(a, 1).to_vector<double>();
  std::vector<Component> all(std::ranges::max(labels) + 1);
  std::vector<double> volumes(all.size());
  std::vector<int> places(labels.size());
  const auto add = [&](int64_t row, int64_t column, double value) {
    ConnectedLaplacian& laplacian = all[labels[row]].laplacian;
    laplacian.rows.push_back(places[row]);
    laplacian.columns.push_back(places[column]);
    laplacian.values.push_back(value);
  };
  for (int64_t node = 0; node < a.rows(); ++node) volumes[labels[node]] += degrees[node];
  for (int64_t node = 0; node < a.rows(); ++node) {
    Component& own = all[labels[node]];
    places[node] = static_cast<int>(own.nodes.size());
    own.nodes.push_back(node);
    own.laplacian.null_vector.push_back(std::sqrt(degrees[node] / volumes[labels[node]]));
    add(node, node, 1);
  }
  const auto rows = a.pattern().row_indices().to_vector<int64_t>();
  const auto columns = a.pattern().col_indices().to_vector<int64_t>();
  const auto weights = a.values().to_vector<double>();
  for (size_t i = 0; i < rows.size(); ++i)
    add(rows[i], columns[i], -weights[i] / std::sqrt(degrees[rows[i]] * degrees[columns[i]]));
  return all;
}

/// Its 0 and up to `more` others. As in PyG, a node with no edge has the eigenvalue 1.
std::vector<EigenPair> eigenpairs_of(const Component& component, int64_t more) {
  const ConnectedLaplacian& laplacian = component.laplacian;
  const int64_t size = std::ssize(component.nodes);
  if (size == 1) return {{1, {1}}};
  std::vector<EigenPair> pairs;
  if (more > 0 && size > 100 + 4 * more) {
    pairs = lanczos_eigenpairs(laplacian, more);
    GNN_CHECK(!pairs.empty(), kEncodingOp,
              "the eigenvectors of a component of {} nodes did not converge", size);
  } else if (more > 0) {
    std::vector<double> dense(size * size);
    for (size_t i = 0; i < laplacian.values.size(); ++i)
      dense[laplacian.rows[i] * size + laplacian.columns[i]] += laplacian.values[i];
    const auto [values, vectors] = linalg::eigh(tensor(dense, {size, size}));
    for (int64_t i = 1; i < std::min(size, more + 1); ++i)
      pairs.push_back({values[i].item<double>(), vectors.select(1, i).to_vector<double>()});
  }
  pairs.push_back({0, laplacian.null_vector});
  return pairs;
}

/// Fills the rows of one graph's nodes in `out`.
void encode_graph(const std::vector<const Component*>& components, int64_t k,
                  std::vector<double>& out) {
  const int64_t nulls = std::ranges::count_if(
      components, [](const Component* component) { return component->nodes.size() > 1; });
  // By eigenvalue, and then with the larger component first.
  std::multimap<std::pair<double, int64_t>, std::pair<const Component*, std::vector<double>>> best;
  for (const Component* component : components) {
    for (EigenPair& pair : eigenpairs_of(*component, k + 1 - nulls)) {
      best.insert({{std::max(pair.value, 0.0), -std::ssize(component->nodes)},
                   {component, std::move(pair.vector)}});
      if (std::ssize(best) > k + 1) best.erase(std::prev(best.end()));
    }
  }
  best.erase(best.begin());
  int64_t column = 0;
  for (const auto& [order, found] : best) {
    const auto& [component, vector] = found;
    const double largest = std::ranges::max(vector, {}, [](double x) { return std::abs(x); });
    for (size_t i = 0; i < vector.size(); ++i)
      out[component->nodes[i] * k + column] = largest < 0 ? -vector[i] : vector[i];
    ++column;
  }
}

}  // namespace

Tensor laplacian_eigenvector_pe(const EdgeIndex& edges, int64_t k, const Tensor& edge_weight,
                                const Tensor& batch) {
  constexpr int64_t kMostVectors = 2048;
  const int64_t nodes = edges.num_nodes();
  GNN_CHECK(k >= 0 && k <= kMostVectors, kEncodingOp, "k must be in [0, {}], got {}", kMostVectors,
            k);
  require_edge_weights(kEncodingOp, edges, edge_weight);
  GNN_CHECK(!batch.defined() || (is_integer(batch.dtype()) && batch.shape() == Shape{nodes}),
            kEncodingOp, "batch needs an integer for each of the {} nodes, got {}", nodes,
            describe(batch));
  const DType dtype = edge_weight.defined() ? accumulator_of(edge_weight.dtype()) : DType::Float32;
  if (nodes == 0) return zeros({0, k}, dtype, edges.device());

  const std::vector<Component> components = components_of(checked_adjacency(edges, edge_weight));
  const auto graph_of = batch.defined() ? batch.to_vector<int64_t>() : std::vector<int64_t>(nodes);
  std::map<int64_t, std::vector<const Component*>> graphs;
  for (const Component& component : components) {
    const int64_t graph = graph_of[component.nodes[0]];
    for (const int64_t node : component.nodes) {
      GNN_CHECK(graph_of[node] == graph, kEncodingOp,
                "edges join the graphs {} and {} of the batch", graph, graph_of[node]);
    }
    graphs[graph].push_back(&component);
  }
  std::vector<double> out(nodes * k);
  for (const auto& [graph, own] : graphs) encode_graph(own, k, out);
  return tensor(out, {nodes, k}).to(dtype).to(edges.device());
}

}  // namespace gnn
