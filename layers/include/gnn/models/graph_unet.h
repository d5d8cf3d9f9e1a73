#pragma once

#include <gnn/layers/conv/gcn_conv.h>
#include <gnn/layers/topk_pooling.h>

namespace gnn {

struct GraphUNetOptions {
  /// TopKPooling's ratio at each depth. The last one holds for all further depths.
  std::vector<double> pool_ratios = {0.5};
  /// Adds each skip connection; otherwise it concatenates.
  bool sum_res = true;
  Activation act = "relu";
};

/// Gao and Ji's Graph U-Net. Each step down keeps the best nodes, joins those within two hops, as
/// in (A + I)², and applies a GCNConv. Each step up puts the rows back in their places, adds the
/// features from the way down, and applies another.
///
/// x: [N, in], dense or sparse;  batch: [N], optional;  edge_weight: [E], optional;
/// result: [N, out].
class GraphUNet : public Module, public Callable<GraphUNet> {
 public:
  using Options = GraphUNetOptions;
  GraphUNet(int64_t in_channels, int64_t hidden_channels, int64_t out_channels, int64_t depth,
            const Options& options = {});

  Tensor forward(const Features& x, const EdgeIndex& edges, const Tensor& batch = {},
                 const Tensor& edge_weight = {}) const;

  std::vector<GCNConv*> down_convs, up_convs;
  std::vector<TopKPooling*> pools;

 private:
  /// All that lies below the level `depth`, whose features are `x`.
  Tensor descend(size_t depth, const Tensor& x, const WeightedEdges& graph,
                 const Tensor& batch) const;

  Options options_;
};

}  // namespace gnn
