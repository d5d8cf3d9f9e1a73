#pragma once

#include <gnn/layers/bipartite.h>
#include <gnn/layers/message_passing.h>

#include <optional>

namespace gnn {

struct RGCNConvOptions {
  /// Makes each relation's weight a combination, by `comp`, of this many.
  std::optional<int64_t> num_bases = {};
  /// Within each relation.
  Aggregation aggr = Reduce::Mean;
  bool root_weight = true;
  bool bias = true;
  Flow flow = Flow::SourceToTarget;
  /// Makes each weight block-diagonal, with this many blocks. It does not go with `num_bases`.
  std::optional<int64_t> num_blocks = {};
};

/// Schlichtkrull et al.'s relational convolution:
///
///     x'_i = x_i root + sum_r (mean over the edges j -> i of type r of x_j) W_r + b
///
/// x: [N, in], or a pair;  edge_type: integers [E], below num_relations;  result: [N, out].
/// For nodes without features, x may be integer ids [N] below `in`, which stand for one-hot rows.
class RGCNConv : public MessagePassing, public Callable<RGCNConv> {
 public:
  using Options = RGCNConvOptions;
  RGCNConv(const ChannelPair& in_channels, int64_t out_channels, int64_t num_relations,
           const Options& options = {});

  Tensor forward(const FeaturePair& x, const EdgeIndex& edges, const Tensor& edge_type) const;
  /// PyG's `x=None`: the graph has `in` nodes, and each is its own id.
  Tensor forward(const EdgeIndex& edges, const Tensor& edge_type) const;

  /// [relations or bases, in, out], or [relations, blocks, in / blocks, out / blocks]
  const Parameter weight;
  const Parameter comp;  ///< [relations, bases], or undefined
  const Parameter root;  ///< [in, out], or undefined
  const Parameter bias;  ///< [out], or undefined

 private:
  Tensor from_features(const Tensor& x, const EdgeIndex& graph, const Tensor& edge_type) const;
  Tensor from_ids(const Tensor& ids, const EdgeIndex& graph, const Tensor& edge_type) const;

  ChannelPair in_channels_;
  int64_t num_relations_;
};

}  // namespace gnn
