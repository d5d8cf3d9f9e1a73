#include <gnn/core/guards.h>
#include <gnn/layers/pool/dense_pool.h>
#include <gnn/linalg/linalg.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/random.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>
#include <gnn/ops/softmax.h>

#include <cmath>

#include "padded_graphs.h"

namespace gnn {
namespace {

using namespace dense;

constexpr double kPoolEps = 1e-15;

// a / b, or 0 where b is, with a finite gradient.
Tensor ratio_or_zero(const Operand& a, const Tensor& b) {
  const Tensor is_zero = b == 0;
  return where(is_zero, 0, a / where(is_zero, 1, b));
}

Tensor mean_or_zero(const Tensor& values) {
  return sum(values) / std::max<int64_t>(values.numel(), 1);
}

// What the three have in common. Autocast is off for as long as it lives.
struct SoftClusters {
  SoftClusters(std::string_view op, const PaddedGraphs& in, const Tensor& given, double temp = 1) {
    const Tensor logits = PaddedGraphs::batched(given);
    require(PaddedGraphs::is_matrices(logits) && logits.size(0) == in.x.size(0) &&
                logits.size(1) == in.x.size(1) && logits.size(2) > 0,
            op, "needs floating assignments s [{}, {}, K], got {}", in.x.size(0), in.x.size(1),
            given);
    const DType dtype = accumulator_of(in.x.dtype());
    adj = in.adj.to(dtype);
    s = in.masked(softmax(temp == 1 ? logits.to(dtype) : logits.to(dtype) / temp));
    s_t = s.transpose(1, 2);
    pooled_x = matmul(s_t, in.masked(in.x).to(dtype));
    pooled_adj = matmul(matmul(s_t, adj), s);
  }

  int64_t count() const { return s.size(2); }
  Tensor identity() const { return eye(count(), s.dtype(), s.device()); }
  Tensor weight_within() const { return sum(pooled_adj * identity(), {1, 2}); }

  Tensor ortho_loss() const {
    const Tensor gram = matmul(s_t, s);
    const Tensor unit = ratio_or_zero(gram, linalg::vector_norm(gram, 2, {1, 2}, true));
    return mean_or_zero(linalg::vector_norm(unit - identity() / std::sqrt(count()), 2, {1, 2}));
  }

  Tensor normalized_adj() const {
    const Tensor between = pooled_adj * (1 - identity());
    const Tensor degree = sum(between, 2, true), is_alone = degree == 0;
    const Tensor scale = where(is_alone, 0, 1 / (sqrt(where(is_alone, 1, degree)) + kPoolEps));
    return between * scale * scale.transpose(1, 2);
  }

  AutocastGuard full_width{std::nullopt};
  Tensor adj, s, s_t, pooled_x, pooled_adj;
};

std::vector<int64_t> ending_in(std::vector<int64_t> widths, int64_t last) {
  widths.push_back(last);
  return widths;
}

}  // namespace

DiffPooled dense_diff_pool(const Tensor& x, const Tensor& adj, const Tensor& s, const Tensor& mask,
                           const DiffPoolOptions& options) {
  constexpr std::string_view kOp = "dense_diff_pool";
  const SoftClusters c(kOp, {kOp, x, adj, mask}, s);
  const Tensor distance = linalg::vector_norm(c.adj - matmul(c.s, c.s_t));
  return {c.pooled_x.to(x.dtype()), c.pooled_adj,
          options.normalize ? distance / std::max<int64_t>(adj.numel(), 1) : distance,
          -mean_or_zero(sum(c.s * log(c.s + kPoolEps), 2))};
}

MinCutPooled dense_mincut_pool(const Tensor& x, const Tensor& adj, const Tensor& s,
                               const Tensor& mask, const MinCutPoolOptions& options) {
  constexpr std::string_view kOp = "dense_mincut_pool";
  require(options.temp > 0, kOp, "temp must be positive, got {}", options.temp);
  const SoftClusters c(kOp, {kOp, x, adj, mask}, s, options.temp);
  const Tensor volume = sum(sum(c.adj, 2, true) * square(c.s), {1, 2});
  return {c.pooled_x.to(x.dtype()), c.normalized_adj(),
          -mean_or_zero(ratio_or_zero(c.weight_within(), volume)), c.ortho_loss()};
}

DMoNPooling::DMoNPooling(std::vector<int64_t> channels, int64_t k, const Options& options)
    : mlp(add<MLP>("mlp", ending_in(std::move(channels), k), {.act = {}, .norm = {}})),
      dropout_(require_fraction("DMoNPooling", "dropout", options.dropout)) {}

DMoNPooled DMoNPooling::forward(const Tensor& x, const Tensor& adj, const Tensor& mask) const {
  constexpr std::string_view kOp = "DMoNPooling";
  constexpr double kSeluAlpha = 1.6732632423543772, kSeluScale = 1.0507009873554805;
  const PaddedGraphs in(kOp, x, adj, mask, mlp.input_width().value_or(kAnyChannels));
  const int64_t graphs = in.x.size(0), nodes = in.x.size(1);
  const Tensor logits = dropout(mlp(flatten(in.x, 0, 1)), dropout_, training());
  const SoftClusters c(kOp, in, logits.reshape({graphs, nodes, logits.size(1)}));

  const Tensor degree = in.masked(sum(c.adj, 2, true)), twice_m = sum(degree, {1, 2});
  const Tensor by_chance = ratio_or_zero(sum(square(sum(degree * c.s, 1)), 1), twice_m);
  const Tensor modularity = ratio_or_zero(c.weight_within() - by_chance, twice_m);
  const Tensor size = sum(in.masked(ones({graphs, nodes, 1}, c.s.dtype(), x.device())), {1, 2});
  const Tensor spread = linalg::vector_norm(sum(c.s, 1), 2, 1) * std::sqrt(c.count());
  return {c.s,
          (kSeluScale * elu(c.pooled_x, kSeluAlpha)).to(x.dtype()),
          c.normalized_adj(),
          -mean_or_zero(modularity),
          c.ortho_loss(),
          mean_or_zero(ratio_or_zero(spread - size, size))};
}

}  // namespace gnn
