#include "pipeline/src/saved/typed_spec.h"

#include <gnn/base/choose.h>

#include "gnn/internal/base/check.h"
#include "io/internal/table/unicode.h"
#include "pipeline/src/json_text.h"

namespace gnn::pipeline {
namespace {

constexpr const char* kTypedOp = "the typed graph";
constexpr std::pair<std::string_view, TypedSpec::Target> kTargets[] = {
    {"column", TypedSpec::Target::Column},
    {"links", TypedSpec::Target::Links},
    {"ratings", TypedSpec::Target::Ratings},
    {"triples", TypedSpec::Target::Triples}};

}  // namespace

std::string TypedSpec::to_json() const {
  nlohmann::json saved = {
      {"target",
       std::ranges::find_if(kTargets, [&](auto& t) { return t.second == target; })->first},
      {"place", place},
      {"schema", schema},
      {"directed", is_directed},
      {"split_seed", split_seed},
      {"cuts", cuts},
      {"ratings", {ratings.mean, ratings.scale, ratings.lowest, ratings.highest}},
      {"relations", nlohmann::json::array()}};
  for (const Table& table : tables) {
    saved["tables"].push_back({{"name", table.name},
                               {"encoder", nlohmann::json::parse(table.encoder.to_json())},
                               {"ids", table.ids}});
  }
  for (const EdgeType& type : relations)
    saved["relations"].push_back({type.source, type.relation, type.target});
  return json_text(saved);
}

TypedSpec TypedSpec::from_json(const nlohmann::json& saved) {
  const nlohmann::json& ratings = saved.at("ratings");
  TypedSpec spec{
      .target = choose(kTypedOp, "target", saved.at("target").get<std::string>(), kTargets),
      .place = saved.at("place"),
      .schema = saved.at("schema"),
      .is_directed = saved.at("directed"),
      .split_seed = saved.at("split_seed"),
      .cuts = saved.at("cuts").get<LinkCuts>(),
      .ratings = {ratings.at(0), ratings.at(1), ratings.at(2), ratings.at(3)}};
  for (const nlohmann::json& table : saved.at("tables")) {
    spec.tables.push_back({table.at("name"), FeatureEncoder::from_json(table.at("encoder").dump()),
                           table.at("ids").get<std::vector<std::string>>()});
  }
  for (const nlohmann::json& type : saved.at("relations"))
    spec.relations.push_back({type.at(0), type.at(1), type.at(2)});
  GNN_CHECK(!spec.tables.empty() &&
                spec.place < (spec.predicts_links() ? spec.relations.size() : spec.tables.size()),
            kTypedOp, "lacks the part that is to be predicted");
  return spec;
}

}  // namespace gnn::pipeline
