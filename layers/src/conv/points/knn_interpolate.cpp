#include <gnn/layers/checks.h>
#include <gnn/layers/conv/knn_interpolate.h>
#include <gnn/layers/message_passing.h>
#include <gnn/sparse/nearest.h>

namespace gnn {

Tensor knn_interpolate(const Tensor& x, const Tensor& pos_x, const Tensor& pos_y,
                       const KnnInterpolateOptions& options) {
  const EdgeIndex edges = knn(pos_x, pos_y, options.k, {options.batch_x, options.batch_y});
  require_rows("knn_interpolate", x, edges.num_sources(), kAnyChannels, "point of pos_x");
  return MessagePassing().propagate(edges, [&](const Edges& e) {
    const Message offset = e.source(upcast(pos_x.detach())) - e.target(upcast(pos_y.detach()));
    // Each 1 / d² over their sum, with no weight that is too large for its type.
    return e.source(x) * e.edge(e.softmax(-log(dot(offset, offset).clamp(1e-16))));
  });
}

}  // namespace gnn
