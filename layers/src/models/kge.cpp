// Every model compares a query, made of the relation and one entity, with the other entity. So the
// scores against all entities are one product, or one matrix of distances.

#include <gnn/core/guards.h>
#include <gnn/indexing/sampling.h>
#include <gnn/layers/checks.h>
#include <gnn/linalg/geometry.h>
#include <gnn/linalg/linalg.h>
#include <gnn/models/kge.h>
#include <gnn/nn/init.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/math.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/random.h>
#include <gnn/ops/rearrange.h>

#include <cmath>
#include <numbers>

#include "layers/src/models/tables.h"

namespace gnn {
namespace {

/// a b, or a conj(b).
Tensor complex_product(const Tensor& a, const Tensor& b, bool conjugates) {
  const std::vector<Tensor> u = chunk(a, 2, 1), v = chunk(b, 2, 1);
  const Tensor imaginary = conjugates ? -v[1] : v[1];
  return cat({u[0] * v[0] - u[1] * imaginary, u[0] * imaginary + u[1] * v[0]}, 1);
}

}  // namespace

KGEModel::KGEModel(const char* name, int64_t nodes, int64_t relations, int64_t channels,
                   const Options& options, const Scoring& scoring)
    : name_(name),
      sparse_(options.sparse),
      scoring_(scoring),
      num_nodes(require_positive(name, "num_nodes", nodes)),
      num_relations(require_positive(name, "num_relations", relations)),
      hidden_channels(require_positive(name, "hidden_channels", channels)),
      node_emb(add_table("node_emb", nodes)),
      rel_emb(add_table("rel_emb", relations)) {}

Embedding& KGEModel::add_table(std::string name, int64_t rows) {
  auto& table =
      add<Embedding>(std::move(name), rows, hidden_channels, detail::table_options(sparse_));
  table.weight.assign(glorot_init({rows, hidden_channels}));
  return table;
}

Tensor KGEModel::rows_of(const Embedding& table, const Tensor& ids) {
  return upcast(detail::table_rows(table, ids));
}

void KGEModel::require_ids(std::initializer_list<Tensor> vectors) const {
  for (const Tensor& ids : vectors) {
    require(ids.defined() && is_integer(ids.dtype()) && ids.dim() == 1, name_,
            "entities and relations must be integer vectors, got {}", ids);
    require(ids.numel() == vectors.begin()->numel(), name_,
            "entities and relations must be equally many, got {} and {}", vectors.begin()->numel(),
            ids.numel());
  }
}

Tensor KGEModel::forward(const Tensor& head_index, const Tensor& rel_type,
                         const Tensor& tail_index) const {
  require_ids({head_index, rel_type, tail_index});
  const Tensor query = tail_query(entities(head_index), relations(rel_type));
  const Tensor tail = entities(tail_index);
  if (!scoring_.distance_norm) return sum(query * tail, 1);
  return scoring_.offset - linalg::vector_norm(query - tail, *scoring_.distance_norm, 1);
}

Tensor KGEModel::against(const Tensor& queries, const Tensor& candidates) const {
  if (candidates.defined()) require_ids({candidates});
  const Tensor others = entities(candidates);
  // In a half type, many scores would tie.
  const AutocastGuard exact_scores(std::nullopt);
  if (!scoring_.distance_norm) return linear(queries, others);
  if (*scoring_.distance_norm == 2) return scoring_.offset - cdist(queries, others);
  // Other norms store the differences, so they take a few queries at a time.
  constexpr int64_t kBlockElements = 1 << 22;
  const int64_t block = std::max<int64_t>(1, kBlockElements / std::max<int64_t>(1, others.numel()));
  std::vector<Tensor> distances;
  for (const Tensor& some : split(queries, block))
    distances.push_back(cdist(some, others, *scoring_.distance_norm));
  return scoring_.offset - cat(distances);
}

Tensor KGEModel::score_tails(const Tensor& head_index, const Tensor& rel_type,
                             const Tensor& candidates) const {
  require_ids({head_index, rel_type});
  return against(tail_query(entities(head_index), relations(rel_type)), candidates);
}

Tensor KGEModel::score_heads(const Tensor& rel_type, const Tensor& tail_index,
                             const Tensor& candidates) const {
  require_ids({rel_type, tail_index});
  return against(head_query(relations(rel_type), entities(tail_index)), candidates);
}

Tensor KGEModel::loss(const Tensor& head_index, const Tensor& rel_type,
                      const Tensor& tail_index) const {
  return loss({head_index, rel_type, tail_index}, random_sample(head_index, rel_type, tail_index));
}

Tensor KGEModel::loss(const TripleIndex& positives, const TripleIndex& negatives) const {
  const Tensor good = forward(positives.head_index, positives.rel_type, positives.tail_index);
  const Tensor bad = forward(negatives.head_index, negatives.rel_type, negatives.tail_index);
  if (!scoring_.margin)
    return binary_cross_entropy_with_logits(cat({good, bad}),
                                            cat({ones_like(good), zeros_like(bad)}));
  require(good.numel() == bad.numel(), name_, "needs a negative for each of {} triples, got {}",
          good.numel(), bad.numel());
  return margin_ranking_loss(good, bad, ones_like(good), {.margin = *scoring_.margin});
}

Tensor KGEModel::n3(const Tensor& head_index, const Tensor& rel_type,
                    const Tensor& tail_index) const {
  require_ids({head_index, rel_type, tail_index});
  const Tensor rows = cat({entities(head_index), relations(rel_type), entities(tail_index)});
  const Tensor squares = square(rows);
  Tensor moduli_squared = squares;
  if (rows.size(1) > hidden_channels) {
    const std::vector<Tensor> parts = chunk(squares, 2, 1);
    moduli_squared = parts[0] + parts[1];
  }
  return sum(pow(moduli_squared, 1.5)) / std::max<int64_t>(1, head_index.numel());
}

TripleIndex KGEModel::random_sample(const Tensor& head_index, const Tensor& rel_type,
                                    const Tensor& tail_index) const {
  require_ids({head_index, rel_type, tail_index});
  const int64_t count = head_index.numel();
  const Tensor drawn = randint(num_nodes, {count}, head_index.device());
  const Tensor replaces_head = arange(count, head_index.device()) < count / 2;
  return {where(replaces_head, drawn, head_index.to(DType::Int64)), rel_type,
          where(replaces_head, tail_index.to(DType::Int64), drawn)};
}

TransE::TransE(int64_t nodes, int64_t relations, int64_t channels, const Options& options)
    : KGEModel("TransE", nodes, relations, channels, options,
               {.distance_norm = options.p_norm, .margin = options.margin}),
      p_norm_(options.p_norm) {
  require(p_norm_ > 0, "TransE", "p_norm must be positive, got {}", p_norm_);
  const double bound = 6 / std::sqrt(static_cast<double>(channels));
  node_emb.weight.assign(uniform_init({nodes, channels}, bound));
  rel_emb.weight.assign(normalize(uniform_init({relations, channels}, bound), p_norm_));
}

Tensor TransE::entities(const Tensor& ids) const {
  return normalize(rows_of(node_emb, ids), p_norm_);
}

Tensor TransE::tail_query(const Tensor& head, const Tensor& relation) const {
  return head + relation;
}

Tensor TransE::head_query(const Tensor& relation, const Tensor& tail) const {
  return tail - relation;
}

DistMult::DistMult(int64_t nodes, int64_t relations, int64_t channels, const Options& options)
    : KGEModel("DistMult", nodes, relations, channels, options, {.margin = options.margin}) {}

Tensor DistMult::tail_query(const Tensor& head, const Tensor& relation) const {
  return head * relation;
}

Tensor DistMult::head_query(const Tensor& relation, const Tensor& tail) const {
  return tail * relation;
}

ComplEx::ComplEx(int64_t nodes, int64_t relations, int64_t channels, const Options& options)
    : KGEModel("ComplEx", nodes, relations, channels, options, {}),
      node_emb_im(add_table("node_emb_im", nodes)),
      rel_emb_im(add_table("rel_emb_im", relations)) {}

Tensor ComplEx::entities(const Tensor& ids) const {
  return cat({rows_of(node_emb, ids), rows_of(node_emb_im, ids)}, 1);
}

Tensor ComplEx::relations(const Tensor& ids) const {
  return cat({rows_of(rel_emb, ids), rows_of(rel_emb_im, ids)}, 1);
}

Tensor ComplEx::tail_query(const Tensor& head, const Tensor& relation) const {
  return complex_product(head, relation, false);
}

Tensor ComplEx::head_query(const Tensor& relation, const Tensor& tail) const {
  return complex_product(tail, relation, true);
}

RotatE::RotatE(int64_t nodes, int64_t relations, int64_t channels, const Options& options)
    : KGEModel("RotatE", nodes, relations, channels, options,
               {.distance_norm = 2, .offset = options.margin}),
      node_emb_im(add_table("node_emb_im", nodes)) {
  rel_emb.weight.assign(rand({relations, channels}) * (2 * std::numbers::pi));
}

Tensor RotatE::entities(const Tensor& ids) const {
  return cat({rows_of(node_emb, ids), rows_of(node_emb_im, ids)}, 1);
}

Tensor RotatE::relations(const Tensor& ids) const {
  const Tensor angles = rows_of(rel_emb, ids);
  return cat({cos(angles), sin(angles)}, 1);
}

Tensor RotatE::tail_query(const Tensor& head, const Tensor& relation) const {
  return complex_product(head, relation, false);
}

// A rotation keeps distances, so the tail can be turned back instead.
Tensor RotatE::head_query(const Tensor& relation, const Tensor& tail) const {
  return complex_product(tail, relation, true);
}

}  // namespace gnn
