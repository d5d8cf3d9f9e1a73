#include <gnn/layers/conv/gcn_norm.h>
#include <gnn/sparse/scatter.h>

#include "gnn/internal/core/part.h"
#include "sparse/internal/degree.h"
#include "sparse/internal/pattern.h"

namespace gnn {
namespace {

using namespace detail;

Tensor normalized(const EdgeIndex& edges, const Tensor& weights, Flow flow) {
  const Tensor& receivers = flow == Flow::SourceToTarget ? edges.target() : edges.source();
  const Tensor degree = scatter(weights, receivers, {.dim_size = edges.num_nodes()});
  return normalized_by_degree("gcn_norm", edges, weights, degree);
}

WeightedEdges with_loops(const EdgeIndex& edges, const Tensor& weights,
                         const GCNNormOptions& options) {
  if (!options.add_self_loops) return {edges, weights};
  return add_remaining_self_loops(edges, weights, options.improved ? 2 : 1);
}

}  // namespace

WeightedEdges gcn_norm(const EdgeIndex& edges, const Tensor& edge_weight,
                       const GCNNormOptions& options) {
  require_edge_weights("gcn_norm", edges, edge_weight);
  const DType dtype = promote_types(options.dtype, DType::Float32);
  if (edge_weight.defined()) {
    const auto [looped, weights] =
        with_loops(edges, edge_weight.to(promote_types(edge_weight.dtype(), dtype)), options);
    return {looped, normalized(looped, weights, options.flow)};
  }
  const EdgeIndex looped = with_loops(edges, {}, options).edge_index;
  const std::string key =
      fmt::format("gcn_norm {} {} {} {}", options.improved, options.add_self_loops,
                  static_cast<int>(options.flow), to_string(dtype));
  return {looped, derived_from<Tensor>(edges.adjacency(), key, [&] {
            const auto unit = [&](const EdgeIndex& of) {
              Tensor weights = empty_like(of.source(), dtype);
              weights.fill_(1);
              return weights;
            };
            const Tensor weights =
                options.improved ? with_loops(edges, unit(edges), options).edge_attr : unit(looped);
            return freeze(normalized(looped, weights, options.flow));
          })};
}

}  // namespace gnn
