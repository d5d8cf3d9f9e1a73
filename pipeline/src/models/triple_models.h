#pragma once

#include <gnn/models/kge.h>
#include <gnn/pipeline/model_registry.h>

#include "pipeline/src/saved/typed_spec.h"

namespace gnn::pipeline {

/// It has each relation twice: the inverse of relation r has the number r + relations.
std::unique_ptr<KGEModel> triple_model(const TypedSpec& spec, const Architecture& architecture);

/// Whether its score is a product of three factors, which the N3 penalty suits.
bool is_factorization(const Architecture& architecture);

/// The graph with the model's numbers for its entities and relations. Throws if it has new ones.
KnowledgeGraph numbered_as(const TypedSpec& spec, const KnowledgeGraph& graph);

/// Each pair of a head and a relation that some triple has.
struct TailQueries {
  Tensor heads, relations;
  /// From each pair to its known tails; and to its head, unless its relation has any such loop.
  EdgeIndex ruled_out;
};

/// For these `heads`, or if they are undefined for all.
TailQueries tail_queries(const KnowledgeGraph& graph, const Tensor& heads);

/// Triples that ask for the heads of these as their tails.
Tensor inverses_of(const Tensor& triples, int64_t relations);

}  // namespace gnn::pipeline
