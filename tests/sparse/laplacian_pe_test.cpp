#include <gnn/data/transforms/features.h>
#include <gnn/data/transforms/structure.h>
#include <gnn/gnn.h>

#include <numbers>

#include "tests/support/devices.h"
#include "tests/support/planetoid.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(LaplacianEncodings);

/// Undirected, with a link from each node to those that `neighbors` lists.
EdgeIndex linked(int64_t nodes, const std::function<Indices(int64_t)>& neighbors) {
  Indices ends;
  for (int64_t node = 0; node < nodes; ++node) {
    for (const int64_t other : neighbors(node)) ends.insert(ends.end(), {node, other});
  }
  return to_undirected(EdgeIndex(tensor(ends).reshape({-1, 2}).t(), nodes)).edge_index;
}

Tensor encoding_in_double(const EdgeIndex& edges, int64_t k) {
  return laplacian_eigenvector_pe(edges, k,
                                  ones({edges.num_edges()}, DType::Float64, edges.device()));
}

/// The columns are orthonormal eigenvectors with these eigenvalues.
void expect_eigenvectors(const EdgeIndex& edges, const std::vector<double>& values) {
  const int64_t k = std::ssize(values);
  const Array vectors(encoding_in_double(edges, k));
  const Indices from = edges.source().to_vector<int64_t>(),
                to = edges.target().to_vector<int64_t>();
  std::vector<double> degrees(edges.num_nodes());
  for (const int64_t node : from) ++degrees[node];
  for (int64_t j = 0; j < k; ++j) {
    std::vector<double> residual(degrees.size());
    for (size_t e = 0; e < from.size(); ++e)
      residual[to[e]] -= vectors(from[e], j) / std::sqrt(degrees[from[e]] * degrees[to[e]]);
    double squares = 0;
    for (int64_t i = 0; i < edges.num_nodes(); ++i)
      squares += std::pow(residual[i] + (1 - values[j]) * vectors(i, j), 2);
    EXPECT_LT(std::sqrt(squares), 1e-8)
        << "vector " << j << " of " << edges.num_nodes() << " nodes";
  }
  EXPECT_TRUE(is_close(product(transposed(vectors), vectors).to_tensor(DType::Float64),
                       Array(eye(k)), 1e-9));
}

EdgeIndex ring_of(int64_t nodes) {
  return linked(nodes, [&](int64_t i) { return Indices{(i + 1) % nodes}; });
}

double ring_value(int64_t nodes, int wave) {
  return 1 - std::cos(2 * std::numbers::pi * wave / static_cast<double>(nodes));
}

TEST(LaplacianSolver, FindsEachOfADoubleEigenvalue) {
  expect_eigenvectors(ring_of(120), {ring_value(120, 1), ring_value(120, 1), ring_value(120, 2)});
}

TEST(SlowLaplacianSolver, FindsEigenvaluesThatRepeatOften) {
  const auto corners = [](int64_t i) {
    Indices others;
    for (int bit = 0; bit < 11; ++bit) others.push_back(i ^ (1 << bit));
    return others;
  };
  std::vector<double> of_cube(11, 2.0 / 11);
  of_cube.push_back(4.0 / 11);
  expect_eigenvectors(linked(2048, corners), of_cube);
  expect_eigenvectors(linked(300, [](int64_t i) { return Indices(i > 0 ? 1 : 0); }), {1, 1, 1, 1});
  const auto earlier = [](int64_t i) { return arange(i).to_vector<int64_t>(); };
  expect_eigenvectors(linked(130, earlier), std::vector(3, 130.0 / 129));
  const auto torus = [](int64_t i) { return Indices{(i + 40) % 1600, i / 40 * 40 + (i + 1) % 40}; };
  const double wave = ring_value(40, 1) / 2;
  expect_eigenvectors(linked(1600, torus), {wave, wave, wave, wave, 2 * wave});
  expect_eigenvectors(ring_of(20000), {ring_value(20000, 1), ring_value(20000, 1)});
}

TEST(SlowLaplacianSolver, TakesCora) {
  GNN_SKIP_WITHOUT_PLANETOID();
  const Data cora = load_planetoid("Cora");
  // It has 78 components. The other eigenvalues are from NumPy's dense eigvalsh.
  std::vector<double> values(77);
  values.insert(values.end(), {0.004784004810521, 0.007434751029531, 0.008626230687255,
                               0.01750654103516, 0.01780783087049});
  expect_eigenvectors(cora.edge_index, values);
}

TEST_P(LaplacianEncodings, EachComponentAndEachGraphHasItsOwn) {
  // Rings of 3 and of 5 nodes, and a node alone.
  const EdgeIndex edges =
      linked(9, [](int64_t i) {
        return i == 8 ? Indices() : Indices{i < 3 ? (i + 1) % 3 : 3 + (i - 2) % 5};
      }).to(device());
  EXPECT_TRUE(has_values(connected_components(edges), {0, 0, 0, 1, 1, 1, 1, 1, 2}));
  expect_eigenvectors(edges, {0, ring_value(5, 1), ring_value(5, 1), 1, 1.5});

  const Tensor batch = indices({0, 0, 0, 2, 2, 2, 2, 2, 3});
  const auto alone = [&](int64_t nodes) { return laplacian_eigenvector_pe(ring_of(nodes), 3); };
  const Array expected(cat({alone(3), alone(5), zeros({1, 3})}));
  EXPECT_TRUE(is_close(laplacian_eigenvector_pe(edges, 3, {}, batch), expected));
  EXPECT_REFUSED(laplacian_eigenvector_pe(edges, 3, {}, arange(9, device())), "join the graphs");

  const Data ring{{}, ring_of(5).to(device())};
  manual_seed(0);
  const Tensor flipped = AddLaplacianEigenvectorPE(4)(Batch::from_data_list({ring, ring, ring}))
                             .node("laplacian_eigenvector_pe")
                             .reshape({3, 5, 4});
  const Tensor signs = sum(flipped * laplacian_eigenvector_pe(ring.edge_index, 4), 1);
  EXPECT_TRUE(is_close(abs(signs), Array(ones({3, 4}))));
  EXPECT_LT(abs(sum(signs)).item(), 11);
}

}  // namespace
}  // namespace gnn::test
