#include <gnn/layers/gcn_norm.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/scatter.h>

#include "sparse/src/gather.h"
#include "sparse/src/pattern.h"

namespace gnn {
namespace {

using namespace detail;

void require_no_negative(const Tensor& degree) {
  // A captured step cannot stop to look; its eager first step has.
  if (is_capturing() || sum(degree < 0).item<int64_t>() == 0) return;
  const auto node = argmax(degree < 0, 0).item<int64_t>();
  fail("gcn_norm",
       "node {} has the negative degree {}, which has no square root; make the edge weights "
       "non-negative, or turn normalize off",
       node, degree[node].item());
}

Tensor normalized(const EdgeIndex& edges, const Tensor& weights, Flow flow) {
  const Tensor& receivers = flow == Flow::SourceToTarget ? edges.target() : edges.source();
  const Tensor degree = scatter(weights, receivers, {.dim_size = edges.num_nodes()});
  require_no_negative(degree);
  // The inner choice keeps an infinity out of the gradient.
  const Tensor isolated = degree == 0;
  const Tensor scale = where(isolated, 0, 1 / sqrt(where(isolated, 1, degree)));
  return gather(scale, edges.source()) * weights * gather(scale, edges.target());
}

WeightedEdges with_loops(const EdgeIndex& edges, const Tensor& weights,
                         const GCNNormOptions& options) {
  if (!options.add_self_loops) return {edges, weights};
  return add_remaining_self_loops(edges, weights, options.improved ? 2 : 1);
}

}  // namespace

WeightedEdges gcn_norm(const EdgeIndex& edges, const Tensor& edge_weight,
                       const GCNNormOptions& options) {
  if (edge_weight.defined()) {
    GNN_CHECK(edge_weight.is_floating() && edge_weight.shape() == Shape{edges.num_edges()} &&
                  edge_weight.device() == edges.device(),
              "gcn_norm", "needs one floating weight for each of the {} edges on {}, got {}",
              edges.num_edges(), to_string(edges.device()), describe(edge_weight));
    const auto [looped, weights] = with_loops(edges, edge_weight.to(DType::Float32), options);
    return {looped, normalized(looped, weights, options.flow)};
  }
  const EdgeIndex looped = with_loops(edges, {}, options).edge_index;
  const std::string key = fmt::format("gcn_norm {} {} {}", options.improved, options.add_self_loops,
                                      static_cast<int>(options.flow));
  return {looped, derived_from<Tensor>(edges.adjacency(), key, [&] {
            const auto unit = [](const EdgeIndex& of) {
              return ones({of.num_edges()}, DType::Float32, of.device());
            };
            const Tensor weights =
                options.improved ? with_loops(edges, unit(edges), options).edge_attr : unit(looped);
            return freeze(normalized(looped, weights, options.flow));
          })};
}

}  // namespace gnn
