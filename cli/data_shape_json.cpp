// A DataShape as a checkpoint keeps it.

#include <fmt/core.h>
#include <gnn/ops/factories.h>

#include "cli/data_shape.h"
#include "cli/json_text.h"

namespace gnn::cli {

NLOHMANN_JSON_SERIALIZE_ENUM(Columns::Kind, {{Columns::Absent, "absent"},
                                             {Columns::Words, "words"},
                                             {Columns::Sparse, "sparse"},
                                             {Columns::Scaled, "scaled"},
                                             {Columns::Categories, "categories"},
                                             {Columns::NodeIds, "node ids"},
                                             {Columns::Degrees, "degrees"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Columns, kind, count, categories)

namespace {

Scaling no_scaling(int64_t columns) { return {zeros({columns}), ones({columns})}; }

nlohmann::json if_short(const std::vector<std::string>& names) {
  constexpr size_t kMostBytes = 20'000, kIndent = 8;
  const std::string text = json_text(names);
  return nlohmann::json::parse(text.size() + kIndent * names.size() <= kMostBytes ? text : "[]");
}

}  // namespace

nlohmann::json DataShape::to_json() const {
  return {{"many_graphs", has_many_graphs},
          {"nodes", nodes},
          {"edges", edges},
          {"edge_weights", has_edge_weights},
          {"task", to_string(task)},
          {"outputs", outputs},
          {"class_names", if_short(class_names)},
          {"feature_names", if_short(feature_names)},
          {"id_hash", id_hash}};
}

DataShape DataShape::from_json(const nlohmann::json& saved, const std::string& origin) try {
  DataShape shape{.has_many_graphs = saved.at("many_graphs"),
                  .nodes = saved.at("nodes"),
                  .edges = saved.at("edges"),
                  .has_edge_weights = saved.at("edge_weights"),
                  .task = parse_task(saved.at("task").get<std::string>()),
                  .outputs = saved.at("outputs"),
                  .class_names = saved.at("class_names"),
                  .feature_names = saved.at("feature_names"),
                  .id_hash = saved.at("id_hash")};
  for (Columns* columns : {&shape.nodes, &shape.edges}) {
    if (columns->kind == Columns::Scaled) columns->scaling = no_scaling(columns->count);
  }
  if (shape.task == Task::Regression) shape.scaling = no_scaling(shape.outputs);
  return shape;
} catch (const nlohmann::json::exception& error) {
  throw Error(fmt::format("{}: its data_shape is damaged: {}", origin, error.what()));
}

void DataShape::require_same_labels(const GraphDataset& dataset, const std::string& origin) const {
  if (dataset.task == task && if_short(dataset.class_names) == if_short(class_names)) return;
  throw Error(fmt::format("{}: its classes have changed since the model was trained", origin));
}

}  // namespace gnn::cli
