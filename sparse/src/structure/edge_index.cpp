#include <gnn/ops/join.h>
#include <gnn/sparse/edge_index.h>

#include "sparse/internal/pattern.h"

namespace gnn {

using namespace detail;

EdgeIndex::EdgeIndex(const Tensor& edges, int64_t num_sources, int64_t num_targets) {
  require_index("EdgeIndex", edges);
  GNN_CHECK(edges.dim() == 2 && edges.size(0) == 2, "EdgeIndex",
            "needs shape [2, E], got {}; a list of pairs needs t()", describe(edges));
  adjacency_ = PatternSide::make_pattern(
      "EdgeIndex", edges[1], edges[0], num_targets, num_sources, [&](int64_t edge) {
        const std::vector<int64_t> ends = edges.select(1, edge).to_vector<int64_t>();
        fail("EdgeIndex",
             "edge {} is ({}, {}), but sources lie in [0, {}) and targets in [0, {}); number the "
             "nodes from 0, and give their count",
             edge, ends[0], ends[1], num_sources, num_targets);
      });
}

int64_t EdgeIndex::num_nodes() const {
  GNN_CHECK(num_sources() == num_targets(), "EdgeIndex",
            "one set of nodes is needed here, but this graph is bipartite: {} sources, {} targets",
            num_sources(), num_targets());
  return num_sources();
}

Tensor EdgeIndex::to_tensor() const { return stack({source(), target()}); }

void require_edge_weights(std::string_view op, const EdgeIndex& edges, const Tensor& weights) {
  GNN_CHECK(!weights.defined() || (weights.is_floating() && weights.device() == edges.device() &&
                                   weights.shape() == Shape{edges.num_edges()}),
            op, "needs one floating weight for each of the {} edges on {}, got {}",
            edges.num_edges(), to_string(edges.device()), describe(weights));
}

}  // namespace gnn
