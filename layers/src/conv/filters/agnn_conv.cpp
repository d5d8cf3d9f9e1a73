#include <gnn/layers/conv/agnn_conv.h>
#include <gnn/linalg/geometry.h>
#include <gnn/ops/factories.h>
#include <gnn/sparse/self_loops.h>

#include "../options.h"

namespace gnn {

using namespace conv;

AGNNConv::AGNNConv(const Options& options)
    : MessagePassing({options.aggr, options.flow}), adds_loops_(options.add_self_loops) {
  if (options.requires_grad) {
    trained_beta_ = add_parameter("beta", ones({1}));
  } else {
    fixed_beta_ = &add_statistic("beta", ones({1}));
  }
}

Tensor AGNNConv::forward(const Tensor& x, const EdgeIndex& edges) const {
  require_rows("AGNNConv", x, edges.num_nodes(), kAnyChannels);
  const Tensor unit = normalize(upcast(x));
  const EdgeIndex graph = adds_loops_ ? add_remaining_self_loops(edges).edge_index : edges;
  return propagate(graph, [&](const Edges& e) {
    const Message cosine = dot(e.target(unit), e.source(unit));
    return e.source(x) * e.edge(e.softmax(cosine * e.shared(beta().reshape({}))));
  });
}

}  // namespace gnn
