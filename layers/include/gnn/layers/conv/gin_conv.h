#pragma once

#include <gnn/layers/bipartite.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct GINOptions {
  double eps = 0;
  bool train_eps = false;
  /// For GINEConv alone: maps edge features of this width to that of the nodes.
  std::optional<int64_t> edge_dim = {};
  Aggregation aggr = Reduce::Sum;
  Flow flow = Flow::SourceToTarget;
};

/// The base of GINConv and GINEConv.
class GraphIsomorphism : public MessagePassing {
 public:
  using Options = GINOptions;

  /// [1]: a parameter with `train_eps`, and else a buffer.
  Tensor eps() const { return fixed_eps_ != nullptr ? *fixed_eps_ : trained_eps_.data(); }

  FeatureLayer& nn;

 protected:
  GraphIsomorphism(const char* name, const FeatureLayerPtr& network, const Options& options);

  /// nn((1 + eps) own + aggregated).
  Tensor update(const Tensor& aggregated, const Features& own) const;

 private:
  Parameter trained_eps_;
  const Tensor* fixed_eps_ = nullptr;
};

/// Xu et al.'s graph isomorphism network:  x'_i = nn((1 + eps) x_i + sum_j x_j).
///
///     add<gnn::GINConv>("conv", gnn::mlp({16, 32, 32}))
///
/// x: [N, in], or a pair;  result: [N, out of nn].
class GINConv : public GraphIsomorphism, public Callable<GINConv> {
 public:
  explicit GINConv(const FeatureLayerPtr& network, const Options& options = {});

  Tensor forward(const FeaturePair& x, const EdgeIndex& edges) const;
};

/// Hu et al.'s GIN with edge features:  x'_i = nn((1 + eps) x_i + sum_j relu(x_j + lin(e_ji))).
///
/// x: [N, in], or a pair;  edge_attr: [E, in], or [E, edge_dim];  result: [N, out of nn].
class GINEConv : public GraphIsomorphism, public Callable<GINEConv> {
 public:
  explicit GINEConv(const FeatureLayerPtr& network, const Options& options = {});

  Tensor forward(const FeaturePair& x, const EdgeIndex& edges, const Tensor& edge_attr) const;

  Linear* const lin;  ///< null without `edge_dim`
};

}  // namespace gnn
