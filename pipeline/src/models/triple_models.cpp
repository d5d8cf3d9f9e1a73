#include "pipeline/src/models/triple_models.h"

#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/random.h>

#include "pipeline/src/links/ids.h"

namespace gnn::pipeline {

bool is_factorization(const Architecture& architecture) {
  return architecture.name == "complex" || architecture.name == "distmult";
}

std::unique_ptr<KGEModel> triple_model(const TypedSpec& spec, const Architecture& architecture) {
  const auto make = [&]<class Model>(std::type_identity<Model>) -> std::unique_ptr<KGEModel> {
    return std::make_unique<Model>(std::ssize(spec.tables[0].ids), 2 * std::ssize(spec.relations),
                                   architecture.hidden);
  };
  if (architecture.name == "transe") return make(std::type_identity<TransE>());
  if (architecture.name == "rotate") return make(std::type_identity<RotatE>());
  auto model = architecture.name == "distmult" ? make(std::type_identity<DistMult>())
                                               : make(std::type_identity<ComplEx>());
  // As in Lacroix et al.'s recipe.
  constexpr double kDeviation = 1e-3;
  for (const Parameter& table : model->parameters())
    table.assign(randn(table.shape()) * kDeviation);
  return model;
}

KnowledgeGraph numbered_as(const TypedSpec& spec, const KnowledgeGraph& graph) {
  KnowledgeGraph numbered{spec.tables[0].ids};
  for (const EdgeType& type : spec.relations) numbered.relations.push_back(type.relation);
  const Tensor entities = required_places(numbered.entities, graph.entities,
                                          "the model was not trained with the entity");
  const Tensor relations = required_places(numbered.relations, graph.relations,
                                           "the model was not trained with the relation");
  for (const auto part : {&KnowledgeGraph::train, &KnowledgeGraph::val, &KnowledgeGraph::test}) {
    const Tensor& triples = graph.*part;
    numbered.*part = stack({entities[triples.select(1, 0)], relations[triples.select(1, 1)],
                            entities[triples.select(1, 2)]},
                           1);
  }
  return numbered;
}

TailQueries tail_queries(const KnowledgeGraph& graph, const Tensor& heads) {
  const std::vector<int64_t> numbers = graph.all().to_vector<int64_t>();
  const std::vector<bool> is_asked =
      heads.defined() ? index_to_mask(heads, graph.num_entities()).to_vector<bool>()
                      : std::vector<bool>(graph.num_entities(), true);
  std::vector<bool> has_loop(graph.num_relations());
  std::vector<std::array<int64_t, 3>> triples;
  for (size_t i = 0; i < numbers.size(); i += 3) {
    if (numbers[i] == numbers[i + 2]) has_loop[numbers[i + 1]] = true;
    if (is_asked[numbers[i]]) triples.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
  }
  std::ranges::sort(triples);
  std::vector<int64_t> of_heads, of_relations, rows, tails;
  const auto rule_out = [&](int64_t tail) {
    rows.push_back(std::ssize(of_heads) - 1);
    tails.push_back(tail);
  };
  for (const auto& [head, relation, tail] : triples) {
    if (of_heads.empty() || of_heads.back() != head || of_relations.back() != relation) {
      of_heads.push_back(head);
      of_relations.push_back(relation);
      if (!has_loop[relation]) rule_out(head);
    }
    rule_out(tail);
  }
  return {
      tensor(of_heads), tensor(of_relations),
      EdgeIndex(stack({tensor(rows), tensor(tails)}), std::ssize(of_heads), graph.num_entities())};
}

Tensor inverses_of(const Tensor& triples, int64_t relations) {
  return stack({triples.select(1, 2), triples.select(1, 1) + relations, triples.select(1, 0)}, 1);
}

}  // namespace gnn::pipeline
