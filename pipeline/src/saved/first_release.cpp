// The migration of the checkpoints that release 0.1.0 saved. tests/files/released/ has some.

#include <fmt/core.h>
#include <gnn/ops/factories.h>

#include "gnn/internal/base/names.h"
#include "pipeline/src/config/run_config.h"
#include "pipeline/src/saved/model_spec.h"

namespace gnn::pipeline {
namespace {

/// They held the model's name and width, and the rest was that release's recipe.
Architecture first_architecture(const RunConfig& config, bool has_many_graphs) {
  const std::string name = config.name_of("model");
  const auto hops = std::ssize(config.fanout());
  Architecture architecture{.name = name,
                            .hidden = config.json()["model"]["hidden"],
                            .layers = has_many_graphs             ? 3
                                      : hops > 0 && name != "gin" ? hops
                                                                  : 2,
                            .dropout = 0.5,
                            .activation = "relu",
                            .embedding_width = 64,
                            .is_sampled = hops > 0};
  if (has_many_graphs) return architecture;
  if (name == "gat" || name == "gatv2") {
    architecture.dropout = architecture.attention_dropout = 0.6;
    architecture.activation = "elu";
    architecture.heads = 8;
  }
  if (name == "appnp" || name == "gcn2") {
    architecture.layers = name == "appnp" ? 10 : 8;
    architecture.dropout = name == "appnp" ? 0.5 : 0.6;
    architecture.alpha = 0.1;
    architecture.theta = 0.5;
  }
  return architecture;
}

FeatureEncoding first_encoding(const nlohmann::json& saved) {
  using Form = FeatureEncoding::Form;
  const std::string kind = saved.at("kind");
  FeatureEncoding encoding{.form = choose<Form>("data_shape", "kind", kind,
                                                {{"absent", Form::Absent},
                                                 {"words", Form::Words},
                                                 {"sparse", Form::Scaled},
                                                 {"scaled", Form::Scaled},
                                                 {"categories", Form::Categories},
                                                 {"node ids", Form::NodeIds},
                                                 {"degrees", Form::Degrees}}),
                           .width = saved.at("count"),
                           .is_sparse = kind == "words" || kind == "sparse",
                           .embedding_rows = saved.at("categories")};
  if (encoding.form == Form::Scaled) {
    encoding.mean.assign(encoding.width, 0);
    encoding.scale.assign(encoding.width, 1);
  }
  return encoding;
}

}  // namespace

ModelSpec spec_of_first_release(const nlohmann::json& shape, const RunConfig& config) {
  // Where names and values leave a choice, that release took the first columns.
  FeatureEncoder encoder{.schema = {{{"0", ColumnRole::Id, ColumnKind::Id}},
                                    {{"0", ColumnRole::Source, ColumnKind::Id},
                                     {"1", ColumnRole::Target, ColumnKind::Id}},
                                    shape.at("class_names")},
                         .nodes = first_encoding(shape.at("nodes")),
                         .edges = first_encoding(shape.at("edges")),
                         .has_many_graphs = shape.at("many_graphs"),
                         .keeps_edge_weights = shape.at("edge_weights")};
  encoder.nodes.id_hash = shape.at("id_hash");
  const ReadOptions options = config.data_source().options;
  if (options.label) encoder.schema.nodes.push_back({*options.label, ColumnRole::Label});
  std::map<std::string, int> repeats;
  for (const std::string& name : shape.at("feature_names").get<std::vector<std::string>>()) {
    const int earlier = repeats[name]++;
    encoder.nodes.names.push_back(earlier > 0 ? fmt::format("{}.{}", name, earlier) : name);
    encoder.schema.nodes.push_back({encoder.nodes.names.back()});
  }
  ModelSpec spec{first_architecture(config, encoder.has_many_graphs), encoder,
                 parse_task(shape.at("task").get<std::string>()), shape.at("outputs")};
  if (spec.task == Task::Regression)
    spec.target_scaling = {zeros({spec.outputs}), ones({spec.outputs})};
  return spec;
}

}  // namespace gnn::pipeline
