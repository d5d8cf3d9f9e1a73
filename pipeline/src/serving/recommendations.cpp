#include <fmt/format.h>
#include <gnn/pipeline/recommendations.h>

#include "pipeline/src/json_text.h"
#include "pipeline/src/serving/csv_field.h"

namespace gnn {
namespace {

/// A score that was computed in fp32 is written with no more digits than that has.
std::string text_of_score(double score) {
  const auto narrow = static_cast<float>(score);
  return narrow == score ? fmt::to_string(narrow) : fmt::to_string(score);
}

}  // namespace

std::vector<Recommendations::Link> Recommendations::links() const& {
  const auto sources = top.sources.to_vector<int64_t>(), targets = top.targets.to_vector<int64_t>();
  const auto scores = top.scores.to_vector<double>();
  const int64_t width = top.targets.size(1);
  std::vector<Link> all;
  all.reserve(targets.size());
  for (int64_t i = 0; i < std::ssize(targets); ++i) {
    if (targets[i] < 0) continue;
    const int64_t source = sources[i / width];
    all.push_back({source_ids.at(source),
                   relations.empty() ? std::string_view() : std::string_view(relations.at(source)),
                   target_ids.at(targets[i]), scores[i], i % width + 1});
  }
  return all;
}

Predictions::Csv Recommendations::to_csv() const {
  Predictions::Csv csv{
      fmt::format("source,{}target,score,rank\n", relations.empty() ? "" : "relation,")};
  const auto add = [&](std::string_view text) {
    pipeline::add_csv_field(csv, std::string(text));
    csv.text += ',';
  };
  for (const Link& link : links()) {
    add(link.source);
    if (!relations.empty()) add(link.relation);
    add(link.target);
    csv.text += fmt::format("{},{}\n", text_of_score(link.score), link.rank);
  }
  return csv;
}

std::string Recommendations::to_jsonl() const {
  std::string text;
  for (const Link& link : links()) {
    text += "{\"source\":" + pipeline::json_text(link.source);
    if (!relations.empty()) text += ",\"relation\":" + pipeline::json_text(link.relation);
    text += fmt::format(",\"target\":{},\"score\":{},\"rank\":{}}}\n",
                        pipeline::json_text(link.target), text_of_score(link.score), link.rank);
  }
  return text;
}

}  // namespace gnn
