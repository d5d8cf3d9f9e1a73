#pragma once

#include <gnn/layers/graph_layer.h>
#include <gnn/layers/topk_pooling.h>

namespace gnn {

/// Lee, Lee and Kang's self-attention pooling: TopKPooling of the scores that a graph layer gives.
///
///     score = tanh(±gnn(x, edges));    x' = multiplier * (x * score)[perm]
///
/// As in PyG, the sign is that of `weight`, which has one element.
class SAGPooling : public TopKPooling {
 public:
  /// With a GraphConv.
  explicit SAGPooling(int64_t in_channels, const Options& options = {});
  /// PyG's `GNN`: any layer with one output channel.
  explicit SAGPooling(GraphLayer layer, const Options& options = {});

  const GraphLayer gnn;

 private:
  Tensor scored(const Tensor& attn, const EdgeIndex& edges) const override {
    return gnn(attn, edges);
  }
};

}  // namespace gnn
