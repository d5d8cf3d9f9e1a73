#include "pipeline/src/saved/model_spec.h"

#include <fmt/core.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "datasets/internal/undirected.h"
#include "pipeline/src/atoms/potential_file.h"
#include "pipeline/src/config/run_config.h"
#include "pipeline/src/exact_type.h"

namespace gnn {

// A key that a later release adds needs a default that keeps the earlier models as they are.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Architecture, name, hidden, layers, dropout,
                                                activation, heads, attention_dropout, alpha, theta,
                                                compresses_sums, edge_channels, both_directions,
                                                first_root, embedding_width, is_sampled, mlp_layers,
                                                conv_decay_factor)

}  // namespace gnn

namespace gnn::pipeline {

Scaling scaling_of(const Tensor& values) {
  const Tensor known = ~isnan(values);
  const Tensor count = maximum(sum(known, 0), 1).to(values.dtype());
  const Tensor mean = sum(where(known, values, 0), 0) / count;
  const Tensor deviation = sqrt(sum(square(where(known, values - mean, 0)), 0) / count);
  return {mean, where(deviation > least_relative_deviation(values.dtype()) * abs(mean), deviation,
                      maximum(abs(mean), 1))};
}

Architecture architecture_for(const FeatureEncoder& encoder, const RunConfig& config) {
  const ModelRecipe& recipe = model_recipe(config.name_of("model"));
  Architecture architecture = recipe.architecture;
  if (encoder.has_many_graphs)
    architecture = recipe.architecture_for_many_graphs.value_or(architecture);
  architecture.hidden = config.json()["model"]["hidden"];
  // The citation graphs have too few labels for a deeper network, which dense graphs need.
  if (architecture.compresses_sums && !config.data_source().is_file()) architecture.mlp_layers = 1;
  architecture.is_sampled = !config.fanout().empty();
  if (architecture.is_sampled && recipe.has_layer_per_hop)
    architecture.layers = std::ssize(config.fanout());
  if (encoder.has_many_graphs || encoder.edges.form == FeatureEncoding::Form::Absent)
    architecture.edge_channels = 0;
  // A sampled batch has only the edges into its nodes.
  if (architecture.is_sampled || config.data_source().options.undirected)
    architecture.both_directions = false;
  // With its own embedding at hand, a training node would learn its label by heart.
  if (encoder.nodes.form == FeatureEncoding::Form::NodeIds) architecture.first_root = false;
  return architecture;
}

ModelSpec ModelSpec::fit(const GraphDataset& dataset, const RunConfig& config) {
  const Batch& data = dataset.data;
  const ModelRecipe& recipe = model_recipe(config.name_of("model"));
  ModelSpec spec{
      .encoder = FeatureEncoder::fit(dataset, {.encodes_edges = recipe.takes_edge_features,
                                               .adds_degrees = recipe.takes_degrees,
                                               .is_bag_of_words = !config.data_source().is_file()}),
      .task = dataset.task,
      .outputs = data.y.is_floating()
                     ? data.y.size(1)
                     : std::max(data.num_classes(), std::ssize(dataset.class_names))};
  spec.architecture = architecture_for(spec.encoder, config);
  spec.was_undirected = detail::seems_undirected(data.edge_index);
  if (dataset.has_drawn_split) spec.split = NodeSplit::of(dataset);
  if (spec.task == Task::Regression) spec.target_scaling = scaling_of(data.y[data.train_mask]);
  return spec;
}

std::string ModelSpec::to_json() const {
  return fmt::format(
      R"({{"architecture":{},"task":"{}","outputs":{},"undirected":{},"encoder":{},"split":{}{}{}}})",
      nlohmann::json(architecture).dump(), to_string(task), outputs, was_undirected,
      encoder.to_json(), split ? split->to_json() : "null",
      typed ? ",\"typed\":" + typed->to_json() : "",
      potential ? ",\"potential\":" + json_of_potential(*potential) : "");
}

ModelSpec ModelSpec::from_json(const nlohmann::json& saved) {
  ModelSpec spec{saved.at("architecture").get<Architecture>(),
                 FeatureEncoder::from_json(saved.at("encoder").dump()),
                 parse_task(saved.at("task").get<std::string>()), saved.at("outputs")};
  spec.was_undirected = saved.value("undirected", false);
  if (!saved.at("split").is_null()) spec.split = NodeSplit::from_json(saved.at("split").dump());
  if (saved.contains("typed")) spec.typed = TypedSpec::from_json(saved["typed"]);
  if (saved.contains("potential")) spec.potential = potential_of_json(saved["potential"]);
  if (spec.task == Task::Regression)
    spec.target_scaling = {zeros({spec.outputs}), ones({spec.outputs})};
  return spec;
}

void ModelSpec::align_labels(GraphDataset& dataset, const NoteHandler& on_note) const {
  const Tensor& y = dataset.data.y;
  if (dataset.task != task || (y.is_floating() && y.size(1) != outputs)) {
    throw Error(
        fmt::format("the data's labels are not those of the {} with {} outputs that the "
                    "model was trained for",
                    to_string(task), outputs));
  }
  // Release 0.1.0 did not keep names that took more than this.
  constexpr size_t kMaxKeptBytes = 20'000, kIndent = 8;
  const bool are_names_lost =
      class_names().empty() && std::ssize(dataset.class_names) == outputs &&
      json_text(dataset.class_names).size() + kIndent * outputs > kMaxKeptBytes;
  if (task == Task::Classification && !are_names_lost)
    renumber_classes(dataset, outputs, class_names());
  if (!split || !dataset.has_drawn_split) return;
  on_note(split->apply_to(dataset)
              ? "The checkpoint's own split is used in its place; nodes that are new are in no part"
              : "These are not the nodes of the checkpoint's split, so the drawn one is used");
}

EncodedGraph ModelSpec::encode(const GraphDataset& dataset, const Precision& precision,
                               const NoteHandler& on_note) const {
  EncodedGraph encoded = encoder.encode(dataset, exact_type(precision));
  for (const std::string& note : encoded.notes) on_note(note);
  return encoded;
}

}  // namespace gnn::pipeline
