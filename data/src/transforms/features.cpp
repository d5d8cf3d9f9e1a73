#include <gnn/core/guards.h>
#include <gnn/data/transforms/features.h>
#include <gnn/indexing/count.h>
#include <gnn/indexing/gather.h>
#include <gnn/indexing/sampling.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/laplacian.h>
#include <gnn/sparse/products.h>
#include <gnn/sparse/scatter.h>

#include "data/src/transforms/parts.h"
#include "sparse/internal/degree.h"

namespace gnn {

using namespace detail;

namespace {

Data with_encoding(std::string_view op, Data data, const std::string& name, const Tensor& values) {
  if (name.empty()) {
    data.x = with_columns(op, data.x, values);
  } else {
    data.node(name) = values;
  }
  return data;
}

/// The diagonals of the first powers of `step`, for some of its columns at a time.
Tensor return_chances(const SparseMatrix& step, int64_t walk_length) {
  constexpr int64_t kWalksAtOnce = 64;
  const int64_t nodes = step.rows();
  std::vector<Tensor> blocks = {zeros({0, walk_length}, step.dtype(), step.device())};
  for (int64_t first = 0; first < nodes; first += kWalksAtOnce) {
    const int64_t count = std::min(kWalksAtOnce, nodes - first);
    const Tensor own = arange(count, step.device());
    const Tensor diagonal = (own + first) * count + own;
    Tensor chances =
        index_to_mask(diagonal, nodes * count).to(step.dtype()).reshape({nodes, count});
    std::vector<Tensor> columns;
    for (int64_t i = 0; i < walk_length; ++i) {
      chances = matmul(step, chances);
      columns.push_back(gather(chances.reshape({nodes * count}), diagonal));
    }
    blocks.push_back(stack(columns, 1));
  }
  return cat(blocks);
}

}  // namespace

Constant::Constant(double value, const ConstantOptions& options)
    : Transform([=](Data data) {
        const Tensor column = full({data.num_nodes(), 1}, value, real_type(data), device_of(data));
        data.x = with_columns("Constant", options.cat ? data.x : Features(), column);
        return data;
      }) {}

OneHotDegree::OneHotDegree(int64_t max_degree, const OneHotDegreeOptions& options)
    : Transform([=](Data data) {
        const EdgeIndex& edges = checked_edges("OneHotDegree", data);
        const Tensor degrees =
            bincount(options.in_degree ? edges.target() : edges.source(), {}, edges.num_nodes());
        const int64_t largest = degrees.numel() == 0 ? 0 : amax(degrees).item<int64_t>();
        require(largest <= max_degree, "OneHotDegree",
                "a node has the degree {}, and max_degree is {}", largest, max_degree);
        data.x = with_columns("OneHotDegree", options.cat ? data.x : Features(),
                              one_hot(degrees, max_degree + 1).to(real_type(data)));
        return data;
      }) {
  require(max_degree >= 0 && max_degree < INT32_MAX, "OneHotDegree",
          "max_degree must be in [0, 2^31 - 1), got {}", max_degree);
}

SIGN::SIGN(int64_t K)
    : Transform([=](Data data) {
        const Tensor weights = weights_or_ones("SIGN", data);
        require(data.x.defined() && is_floating(data.x.dtype()) && data.x.shape().size() == 2,
                "SIGN", "needs floating features [nodes, features]");
        const FullPrecisionGuard as_given;
        const EdgeIndex& edges = data.edge_index;
        const Tensor degrees = scatter(weights, edges.target(), {.dim_size = edges.num_nodes()});
        const SparseMatrix step(edges.adjacency(),
                                normalized_by_degree("SIGN", edges, weights, degrees));
        Tensor x = upcast(data.x.to_dense());
        for (int64_t hop = 1; hop <= K; ++hop) {
          x = matmul(step, x);
          data.node(std::string("x").append(std::to_string(hop))) = x.to(data.x.dtype());
        }
        return data;
      }) {
  require(K >= 0, "SIGN", "K must not be negative, got {}", K);
}

AddRandomWalkPE::AddRandomWalkPE(int64_t walk_length, const std::string& attr_name)
    : Transform([=](const Data& data) {
        constexpr std::string_view kOp = "AddRandomWalkPE";
        const Tensor weights = weights_or_ones(kOp, data);
        require(all(weights >= 0).item<bool>(), kOp, "a weight is negative or NaN");
        const FullPrecisionGuard as_given;
        const EdgeIndex& edges = data.edge_index;
        const Tensor sums = gather(
            scatter(weights, edges.source(), {.dim_size = edges.num_nodes()}), edges.source());
        const SparseMatrix step(edges.adjacency(), weights / where(sums == 0, 1, sums));
        return with_encoding(kOp, data, attr_name, return_chances(step, walk_length));
      }) {
  require(walk_length >= 1, "AddRandomWalkPE", "walk_length must be at least 1, got {}",
          walk_length);
}

AddLaplacianEigenvectorPE::AddLaplacianEigenvectorPE(int64_t k, const std::string& attr_name)
    : Transform([=](const Data& data) {
        constexpr std::string_view kOp = "AddLaplacianEigenvectorPE";
        const Tensor weights = weights_or_ones(kOp, data);
        const Tensor vectors = laplacian_eigenvector_pe(data.edge_index, k, weights);
        const Tensor signs = 2 * randint(2, {k}, vectors.device()) - 1;
        return with_encoding(kOp, data, attr_name, vectors * signs.to(vectors.dtype()));
      }) {}

}  // namespace gnn
