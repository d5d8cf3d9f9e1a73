#pragma once

// Embeddings in which the nodes that meet on random walks lie close.

#include <gnn/layers/embedding.h>
#include <gnn/sparse/edge_type.h>

namespace gnn {

/// Rows of the table, as int64 [windows, context_size]. The first of a window is compared with the
/// others.
struct WalkSample {
  Tensor pos_rw, neg_rw;
};

struct Node2VecOptions {
  /// In nodes, as in PyG.
  int64_t walk_length = 20;
  int64_t context_size = 10;
  int64_t walks_per_node = 1;
  /// A step back has the weight 1 / p, and a step away 1 / q.
  double p = 1, q = 1;
  int64_t num_negative_samples = 1;
  /// Gives the table a row-sparse gradient: a step updates only the rows that it read.
  bool sparse = false;
};

/// Grover and Leskovec's node2vec. A walk stays at a node that no edge leaves.
class Node2Vec : public Module, public Callable<Node2Vec> {
 public:
  using Options = Node2VecOptions;
  /// The graph stays on its device, and is no part of a checkpoint.
  Node2Vec(const EdgeIndex& edges, int64_t embedding_dim, const Options& options = {});

  /// The embeddings of these nodes, or of all.
  Tensor forward(const Tensor& batch = {}) const;
  /// Windows of walks from the nodes in `batch`, and of uniformly drawn nodes.
  WalkSample sample(const Tensor& batch) const;
  /// The skip-gram loss with negative sampling.
  Tensor loss(const Tensor& pos_rw, const Tensor& neg_rw) const;

  Embedding& embedding;

 private:
  EdgeIndex edges_;
  Options options_;
};

struct MetaPath2VecOptions {
  /// In steps, as in PyG.
  int64_t walk_length = 20;
  int64_t context_size = 7;
  int64_t walks_per_node = 1;
  int64_t num_negative_samples = 1;
  bool sparse = false;
};

/// Dong et al.'s metapath2vec, whose walks follow the relations of `metapath` in turn.
///
/// The table has the types of the metapath in alphabetical order. Its last row stands for the rest
/// of a walk that could not go on.
class MetaPath2Vec : public Module, public Callable<MetaPath2Vec> {
 public:
  using Options = MetaPath2VecOptions;
  MetaPath2Vec(const EdgeIndexDict& edges, int64_t embedding_dim,
               const std::vector<EdgeType>& metapath, const Options& options = {});

  /// The embeddings of these nodes of a type, or of all its nodes.
  Tensor forward(const std::string& node_type, const Tensor& batch = {}) const;
  /// `batch` has nodes of the type at which the metapath starts.
  WalkSample sample(const Tensor& batch) const;
  Tensor loss(const Tensor& pos_rw, const Tensor& neg_rw) const;

 private:
  struct Rows {
    int64_t first, count;
  };
  static std::map<std::string, Rows> rows_of_types(const EdgeIndexDict& edges,
                                                   const std::vector<EdgeType>& metapath);
  int64_t dead_end() const;

  std::vector<EdgeType> metapath_;
  std::map<std::string, Rows> rows_;
  std::vector<EdgeIndex> steps_;
  Options options_;

 public:
  Embedding& embedding;
};

}  // namespace gnn
