#pragma once

#include <cstdint>
#include <string>

namespace gnn::cli {

/// All that is needed to build a model again. A checkpoint keeps it, so a recipe may change.
struct Architecture {
  std::string name;
  /// For each head, in a model with attention.
  int64_t hidden = 64;
  /// Graph layers; for appnp, its hops.
  int64_t layers = 2;
  double dropout = 0.5;
  std::string activation = "relu";
  int64_t heads = 1;
  double attention_dropout = 0;
  /// Of appnp and gcn2.
  double alpha = 0, theta = 0;
  /// Of gin: whether a sum over neighbours grows by its logarithm alone.
  bool compresses_sums = false;
  /// Of edge_sage: the width of a message that has edge features in it, or 0 with none.
  int64_t edge_channels = 0;
  /// Of edge_sage: whether messages also run against the edges.
  bool both_directions = false;
  /// Of edge_sage: whether its first layer has a root weight, and a Linear before it.
  bool first_root = false;
  int64_t embedding_width = 64;
  /// Whether it is trained on sampled batches, and so has row-sparse embeddings.
  bool is_sampled = false;
};

}  // namespace gnn::cli
