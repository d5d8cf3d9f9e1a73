#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/json_output.h"

namespace gnn::cli {
namespace {

Json roles_and_kinds(const std::vector<Column>& columns) {
  Json all = Json::array();
  for (const Column& column : columns) {
    all.push_back({{"name", column.name},
                   {"role", to_string(column.role)},
                   {"kind", to_string(column.kind)}});
  }
  return all;
}

}  // namespace

void typed_info(const RelatedTables& tables, bool as_json) {
  if (!as_json) return fmt::print("{}", to_string(tables));
  int64_t nodes = 0, edges = 0;
  Json of_tables = Json::array(), of_relations = Json::array();
  for (const NodeTable& table : tables.tables) {
    nodes += table.rows.data.num_nodes();
    of_tables.push_back({{"name", table.name},
                         {"rows", table.rows.data.num_nodes()},
                         {"key", table.key},
                         {"columns", roles_and_kinds(table.rows.node_columns)}});
  }
  for (const Relation& relation : tables.relations) {
    edges += relation.edge_index.num_edges();
    of_relations.push_back({{"name", relation.name()},
                            {"source", relation.type.source},
                            {"target", relation.type.target},
                            {"edges", relation.edge_index.num_edges()},
                            {"empty_rows", relation.empty_rows},
                            {"dangling_rows", relation.dangling_rows},
                            {"columns", roles_and_kinds(relation.columns)}});
  }
  const Json facts = {{"nodes", nodes},
                      {"edges", edges},
                      {"tables", of_tables},
                      {"relations", of_relations},
                      {"schema", tables.schema.empty() ? Json() : Json::parse(tables.schema)},
                      {"notes", tables.notes}};
  fmt::print("{}\n", json_text(facts));
}

void typed_info(const KnowledgeGraph& graph, bool as_json) {
  Json facts = {{"entities", graph.num_entities()},
                {"relations", graph.num_relations()},
                {"train_triples", graph.train.size(0)},
                {"val_triples", graph.val.size(0)},
                {"test_triples", graph.test.size(0)}};
  if (as_json) {
    facts["notes"] = graph.notes;
    return fmt::print("{}\n", json_text(facts));
  }
  for (const auto& fact : facts.items()) fmt::print("{:<19}{}\n", fact.key(), fact.value().dump());
}

}  // namespace gnn::cli
