#pragma once

// Embeddings of a knowledge graph, whose facts are triples of a head, a relation and a tail.

#include <gnn/layers/embedding.h>

namespace gnn {

struct KGEOptions {
  /// Of TransE's and DistMult's loss, and of RotatE's score.
  double margin = 1;
  /// TransE's.
  double p_norm = 1;
  /// Gives the tables row-sparse gradients: a step updates only the rows that it read.
  bool sparse = false;
};

/// Three integer vectors of one length.
struct TripleIndex {
  Tensor head_index, rel_type, tail_index;
};

/// The base of the models. A higher score means a likelier triple. Scores are in fp32 or float64.
class KGEModel : public Module, public Callable<KGEModel> {
 public:
  using Options = KGEOptions;

  /// [B]: the score of each triple.
  Tensor forward(const Tensor& head_index, const Tensor& rel_type, const Tensor& tail_index) const;
  /// [B, num_nodes]: the scores with each entity as the tail, or as the head. Given `candidates`,
  /// a vector of entities, the result has a column for each of those.
  Tensor score_tails(const Tensor& head_index, const Tensor& rel_type,
                     const Tensor& candidates = {}) const;
  Tensor score_heads(const Tensor& rel_type, const Tensor& tail_index,
                     const Tensor& candidates = {}) const;

  /// PyG's loss of the triples against one random_sample() of them.
  Tensor loss(const Tensor& head_index, const Tensor& rel_type, const Tensor& tail_index) const;
  /// The same against negatives of your own.
  Tensor loss(const TripleIndex& positives, const TripleIndex& negatives) const;
  /// Lacroix et al.'s N3 penalty: the cubed moduli of a triple's three embeddings, summed, as a
  /// mean over the triples.
  Tensor n3(const Tensor& head_index, const Tensor& rel_type, const Tensor& tail_index) const;
  /// Replaces the head of the first half of the triples, and the tail of the others, by a uniform
  /// entity. As in PyG, a result may happen to be a fact.
  TripleIndex random_sample(const Tensor& head_index, const Tensor& rel_type,
                            const Tensor& tail_index) const;

 protected:
  /// How a query meets an entity: by their dot product, or by `offset` less their distance.
  struct Scoring {
    std::optional<double> distance_norm = {};
    double offset = 0;
    /// If it is set, the loss is a margin's. Otherwise it is a binary cross-entropy.
    std::optional<double> margin = {};
  };

  KGEModel(const char* name, int64_t nodes, int64_t relations, int64_t channels,
           const Options& options, const Scoring& scoring);

  /// A table with Glorot's weights.
  Embedding& add_table(std::string name, int64_t rows);
  /// Rows in fp32 or float64: all of them for undefined `ids`.
  static Tensor rows_of(const Embedding& table, const Tensor& ids);

  /// Complex numbers have their real parts in the first half of a row.
  virtual Tensor entities(const Tensor& ids) const { return rows_of(node_emb, ids); }
  virtual Tensor relations(const Tensor& ids) const { return rows_of(rel_emb, ids); }
  /// What the tail is compared with, and what the head is.
  virtual Tensor tail_query(const Tensor& head, const Tensor& relation) const = 0;
  virtual Tensor head_query(const Tensor& relation, const Tensor& tail) const = 0;

 private:
  void require_ids(std::initializer_list<Tensor> vectors) const;
  Tensor against(const Tensor& queries, const Tensor& candidates) const;

  const char* name_;
  bool sparse_;
  Scoring scoring_;

 public:
  const int64_t num_nodes, num_relations, hidden_channels;
  Embedding &node_emb, &rel_emb;
};

/// Bordes et al.:  -‖h + r - t‖_p,  with h and t scaled to length 1.
class TransE : public KGEModel {
 public:
  TransE(int64_t nodes, int64_t relations, int64_t channels, const Options& options = {});

 protected:
  Tensor entities(const Tensor& ids) const override;
  Tensor tail_query(const Tensor& head, const Tensor& relation) const override;
  Tensor head_query(const Tensor& relation, const Tensor& tail) const override;

 private:
  double p_norm_;
};

/// Yang et al.:  sum(h r t).  It scores a triple and its reverse alike.
class DistMult : public KGEModel {
 public:
  DistMult(int64_t nodes, int64_t relations, int64_t channels, const Options& options = {});

 protected:
  Tensor tail_query(const Tensor& head, const Tensor& relation) const override;
  Tensor head_query(const Tensor& relation, const Tensor& tail) const override;
};

/// Trouillon et al.:  Re(sum(h r conj(t))),  over `channels` complex numbers.
class ComplEx : public KGEModel {
 public:
  ComplEx(int64_t nodes, int64_t relations, int64_t channels, const Options& options = {});

  Embedding &node_emb_im, &rel_emb_im;

 protected:
  Tensor entities(const Tensor& ids) const override;
  Tensor relations(const Tensor& ids) const override;
  Tensor tail_query(const Tensor& head, const Tensor& relation) const override;
  Tensor head_query(const Tensor& relation, const Tensor& tail) const override;
};

/// Sun et al.:  margin - ‖h exp(i r) - t‖,  over `channels` complex numbers.
class RotatE : public KGEModel {
 public:
  RotatE(int64_t nodes, int64_t relations, int64_t channels, const Options& options = {});

  Embedding& node_emb_im;

 protected:
  Tensor entities(const Tensor& ids) const override;
  Tensor relations(const Tensor& ids) const override;
  Tensor tail_query(const Tensor& head, const Tensor& relation) const override;
  Tensor head_query(const Tensor& relation, const Tensor& tail) const override;
};

}  // namespace gnn
