// All of it runs on the host, in float64. A matrix's rows are the sources.

#include <gnn/base/choose.h>
#include <gnn/core/guards.h>
#include <gnn/data/transforms/gdc.h>
#include <gnn/indexing/count.h>
#include <gnn/indexing/gather.h>
#include <gnn/indexing/sort.h>
#include <gnn/linalg/linalg.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/matrix_ops.h>
#include <gnn/sparse/products.h>
#include <gnn/sparse/self_loops.h>
#include <gnn/sparse/undirected.h>

#include <cmath>

#include "data/src/transforms/parts.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kGdcOp = "GDC";

/// The powers of the sums by which the rows and the columns are multiplied.
struct DegreePowers {
  double rows, columns;
};
constexpr Named<DegreePowers> kNormalizations[] = {
    {"sym", {-0.5, -0.5}}, {"col", {0, -1}}, {"row", {-1, 0}}, {"none", {0, 0}}};

enum class Kernel { PageRank, Heat, Coefficients };
constexpr Named<Kernel> kDiffusions[] = {
    {"ppr", Kernel::PageRank}, {"heat", Kernel::Heat}, {"coeff", Kernel::Coefficients}};
constexpr Named<bool> kKeepsTopK[] = {{"threshold", false}, {"topk", true}};

SparseMatrix scaled(const SparseMatrix& a, const Tensor& sums, DegreePowers powers) {
  const auto factors = [&](double power) { return where(sums == 0, 1, pow(sums, power)); };
  return a * factors(powers.rows).unsqueeze(1) * factors(powers.columns);
}

SparseMatrix transition(const SparseMatrix& a, DegreePowers powers) {
  return scaled(a, sum(a, powers.columns == 0 ? 1 : 0), powers);
}

SparseMatrix where_kept(const SparseMatrix& a, const Tensor& mask) {
  return SparseMatrix::from_coo(a.pattern().row_indices()[mask], a.pattern().col_indices()[mask],
                                a.values()[mask], a.rows(), a.cols());
}

class Diffuser {
 public:
  explicit Diffuser(const GDCOptions& options)
      : options_(options),
        in_(choose(kGdcOp, "normalization_in", options.normalization_in, kNormalizations)),
        out_(choose(kGdcOp, "normalization_out", options.normalization_out, kNormalizations)),
        kernel_(choose(kGdcOp, "diffusion", options.diffusion.method, kDiffusions)),
        keeps_top_k_(choose(kGdcOp, "sparsification", options.sparsification.method, kKeepsTopK)) {
    const auto& [method, alpha, t, coeffs, eps] = options.diffusion;
    const GDCOptions::Sparsification& keep = options.sparsification;
    require(alpha > 0 && alpha <= 1, kGdcOp, "alpha must be in (0, 1], got {}", alpha);
    require(t >= 0 && t <= 500, kGdcOp, "t must be in [0, 500], got {}", t);
    require(eps > 0, kGdcOp, "eps must be positive, got {}", eps);
    require(kernel_ != Kernel::Coefficients || !coeffs.empty(), kGdcOp, "\"coeff\" needs coeffs");
    require(keep.k >= 1 && keep.avg_degree >= 1 && (keep.dim == 0 || keep.dim == 1), kGdcOp,
            "k and avg_degree must be at least 1, and dim 0 or 1");
    require(options.exact || (kernel_ == Kernel::PageRank && !keeps_top_k_ &&
                              in_.rows + in_.columns == -1 && options.self_loop_weight >= 0),
            kGdcOp, "unless exact, it needs \"ppr\", \"threshold\" and a normalization_in");
  }

  Data operator()(Data data) const {
    const EdgeIndex edges = checked_edges(kGdcOp, data);
    const DType dtype = real_type(data);
    Tensor weights = std::exchange(data.edge_weight, {});
    if (!weights.defined() && data.edge_attr.defined() && data.edge_attr.dim() == 1)
      weights = std::exchange(data.edge_attr, {});
    require_no_edge_fields(kGdcOp, data);
    require_edge_weights(kGdcOp, edges, weights);
    require(options_.exact || (!weights.defined() && is_undirected(edges)), kGdcOp,
            "unless exact, it needs an undirected graph with no weights");

    const NoGradGuard no_grad;
    const SparseMatrix a = adjacency_of(edges, weights);
    const SparseMatrix kept = options_.exact ? sparsified(diffused(a)) : thresholded(pushed(a));
    const SparseMatrix result = transition(kept.coalesce(), out_).to(edges.device());
    data.edge_index = EdgeIndex(result.pattern().t());
    data.edge_attr = data.edge_weight = result.values().to(dtype);
    return data;
  }

 private:
  SparseMatrix adjacency_of(const EdgeIndex& edges, const Tensor& weights) const {
    WeightedEdges graph{edges.to(Device::cpu()),
                        (weights.defined() ? weights : ones({edges.num_edges()}))
                            .to(Device::cpu())
                            .to(DType::Float64)};
    if (options_.self_loop_weight != 0)
      graph = add_self_loops(graph.edge_index, graph.edge_attr, options_.self_loop_weight);
    require(all(isfinite(graph.edge_attr) & (graph.edge_attr >= 0)).item<bool>(), kGdcOp,
            "the weights must be finite, and not negative");
    return SparseMatrix(graph.edge_index.adjacency().t(), graph.edge_attr).coalesce();
  }

  Tensor diffused(const SparseMatrix& a) const {
    constexpr int64_t kMostDenseNodes = 16384;
    require(a.rows() <= kMostDenseNodes, kGdcOp,
            "an exact diffusion takes up to {} nodes, got {}; set exact to false", kMostDenseNodes,
            a.rows());
    const auto& [method, alpha, t, coeffs, eps] = options_.diffusion;
    const SparseMatrix step = transition(a, in_);
    Tensor term = eye(a.rows(), DType::Float64);
    if (a.rows() == 0) return term;
    if (kernel_ == Kernel::PageRank)
      return alpha * linalg::inv(term - (1 - alpha) * step.to_dense());
    if (kernel_ == Kernel::Coefficients) {
      Tensor total = coeffs.back() * term;
      for (size_t k = coeffs.size() - 1; k-- > 0;) total = matmul(step, total) + coeffs[k] * term;
      return total;
    }
    // No term of this series is negative, so nothing cancels.
    Tensor total = term *= std::exp(-t);
    for (int k = 1; amax(term).item<double>() > 1e-17 * amax(total).item<double>(); ++k) {
      term = matmul(step * (t / k), term);
      total += term;
    }
    return total;
  }

  /// Andersen, Chung and Lang's pushes, from each node in turn.
  SparseMatrix pushed(const SparseMatrix& a) const {
    const double alpha = options_.diffusion.alpha, eps = options_.diffusion.eps;
    const int64_t nodes = a.rows();
    const Tensor sums = sum(a, 1);
    const auto degrees = sums.to_vector<double>(), weights = a.values().to_vector<double>();
    const auto next = a.pattern().col_indices().to_vector<int64_t>();
    const auto ends =
        cumsum(bincount(a.pattern().row_indices(), {}, nodes), 0).to_vector<int64_t>();
    std::vector<int64_t> rows, columns, queue, touched;
    std::vector<double> values, settled(nodes), residual(nodes);
    for (int64_t start = 0; start < nodes; ++start) {
      queue = touched = {start};
      residual[start] = 1;
      for (size_t turn = 0; turn < queue.size(); ++turn) {
        const int64_t node = queue[turn];
        const double mass = std::exchange(residual[node], 0);
        settled[node] += alpha * mass;
        for (int64_t entry = node == 0 ? 0 : ends[node - 1]; entry < ends[node]; ++entry) {
          const int64_t other = next[entry];
          const double before = residual[other], bound = eps * degrees[other];
          if (before == 0 && settled[other] == 0) touched.push_back(other);
          residual[other] += (1 - alpha) * mass * weights[entry] / degrees[node];
          if (before < bound && residual[other] >= bound) queue.push_back(other);
        }
      }
      for (const int64_t node : touched) {
        residual[node] = 0;
        if (settled[node] == 0) continue;
        rows.push_back(start);
        columns.push_back(node);
        values.push_back(std::exchange(settled[node], 0));
      }
    }
    // That is the diffusion of D^-1 A, which is similar to those of the other normalisations.
    return scaled(
        SparseMatrix::from_coo(tensor(rows), tensor(columns), tensor(values), nodes, nodes), sums,
        {1 + in_.rows, in_.columns});
  }

  /// Halfway between the last value to keep and the next.
  double threshold_of(const Tensor& values, int64_t nodes) const {
    const GDCOptions::Sparsification& keep = options_.sparsification;
    if (keep.eps) return *keep.eps;
    const int64_t count = std::min(keep.avg_degree, nodes) * nodes;
    if (count >= values.numel()) return -INFINITY;
    std::vector<double> all = values.to_vector<double>();
    std::ranges::nth_element(all, all.begin() + count, std::greater());
    return (all[count] + *std::min_element(all.begin(), all.begin() + count)) / 2;
  }

  SparseMatrix thresholded(const SparseMatrix& a) const {
    return where_kept(a, a.values() >= threshold_of(a.values(), a.rows()));
  }

  SparseMatrix sparsified(const Tensor& dense) const {
    require(all(isfinite(dense)).item<bool>(), kGdcOp, "the diffusion overflows");
    const int64_t nodes = dense.size(0), k = std::min(options_.sparsification.k, nodes);
    if (!keeps_top_k_)
      return SparseMatrix::from_dense(where(dense >= threshold_of(dense, nodes), dense, 0));
    const bool in_columns = options_.sparsification.dim == 0;
    const auto [values, others] = topk(in_columns ? dense.t() : dense, k, 1);
    const SparseMatrix best =
        SparseMatrix::from_coo(repeat_interleave(arange(nodes), k), others.reshape({nodes * k}),
                               values.reshape({nodes * k}), nodes, nodes);
    return where_kept(in_columns ? best.t() : best, best.values() != 0);
  }

  GDCOptions options_;
  DegreePowers in_, out_;
  Kernel kernel_;
  bool keeps_top_k_;
};

}  // namespace

GDC::GDC(const GDCOptions& options) : Transform(Diffuser(options)) {}

}  // namespace gnn
