#include "pipeline/src/training/training_data.h"

#include <fmt/core.h>
#include <gnn/core/part.h>
#include <gnn/data/data_loader.h>
#include <gnn/data/dist_neighbor_loader.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/ranks/ranks.h>

#include "datasets/internal/part_rows.h"
#include "pipeline/src/models/registered.h"

namespace gnn::pipeline {
namespace {

nlohmann::json defaults_for_many_graphs(const std::string& model) {
  const ModelRecipe& recipe = model_recipe(model);
  const int64_t hidden = recipe.architecture_for_many_graphs.value_or(recipe.architecture).hidden;
  nlohmann::json values = {
      {"model", {{"name", model}, {"hidden", hidden}}},
      {"optimizer", {{"lr", recipe.lr_for_many_graphs.value_or(recipe.lr)}, {"weight_decay", 0}}},
      {"epochs", 100},
      {"batch_size", 32}};
  if (model != "gine") values["schedule"] = {{"name", "step"}, {"step_size", 20}, {"gamma", 0.5}};
  return values;
}

/// With labels alone, gcn does better than a model that leans on a node's own row.
bool has_table_features(const GraphDataset& dataset) {
  const auto has_features = [](const std::vector<Column>& columns) {
    return std::ranges::count(columns, ColumnRole::Feature, &Column::role) > 0;
  };
  return !dataset.node_columns.empty() &&
         (has_features(dataset.node_columns) || has_features(dataset.edge_columns));
}

Tensor labels_of(const Batch& batch) { return batch.y; }
Tensor labels_of(const SampledBatch& batch) { return batch.y.slice(0, 0, batch.batch_size); }

template <class Loader>
FitPlan batches_of(Loader loader, const Network& network, const SideInputs& side,
                   const Tensor& weights) {
  return {.batches = [loader = std::move(loader), &network, &side,
                      weights](const TakeStep& take_step) mutable {
    for (const auto& batch : loader) {
      const Tensor labels = labels_of(batch);
      // The loss is a mean over the labels that are known, and not over the rows.
      std::optional<BatchShareGuard> share;
      if (world_size() > 1 && labels.is_floating())
        share.emplace(sum(~isnan(labels)).item<int64_t>());
      take_step([&] { return network.loss(network.forward(batch, side), labels, weights); });
    }
  }};
}

}  // namespace

void require_labels_and_split(const GraphDataset& dataset, const DataSource& source) {
  const Batch& data = dataset.data;
  if (!data.y.defined() && !dataset.node_columns.empty()) {
    throw Error(
        fmt::format("{}: no column of the nodes is named like a label; name it with --label "
                    "COLUMN, among those that gnn info lists",
                    source.options.nodes.empty() ? source.name : source.options.nodes.string()));
  }
  if (!data.y.defined()) {
    throw Error(fmt::format("{}: has no labels to train on{}", source.name,
                            dataset.has_many_graphs()
                                ? ""
                                : "; give a table of them with --nodes FILE --label COLUMN, or an "
                                  "array named y"));
  }
  for (const auto& [mask, part] : {std::pair(data.train_mask, "training"),
                                   {data.val_mask, "validation"},
                                   {data.test_mask, "test"}}) {
    if (any(mask).item<bool>()) continue;
    throw Error(fmt::format("{}: the {} split has no labelled {}", source.name, part,
                            dataset.has_many_graphs() ? "graph" : "node"));
  }
}

ConfigLayer defaults_for(const GraphDataset& dataset, const RunConfig& given) {
  const Tensor& edge_attr = dataset.data.edge_attr;
  const std::string model = given.name_of("model");
  const bool samples = !given.fanout().empty();
  nlohmann::json values = nlohmann::json::object();
  if (dataset.has_many_graphs()) {
    if (samples) throw UsageError("--fanout samples within one graph, and this data has many");
    values = defaults_for_many_graphs(given.names("model")                              ? model
                                      : edge_attr.defined() && !edge_attr.is_floating() ? "gine"
                                                                                        : "gin");
  } else if (!samples && given.batch_size()) {
    throw UsageError("with one graph, --batch-size needs --fanout, such as --fanout 10,10");
  } else if (samples || given.data_source().is_file()) {
    if (!given.names("model") && has_table_features(dataset)) values["model"]["name"] = "edge_sage";
    if (model == "gcn" || model == "sage") values["model"]["hidden"] = 64;
    if (samples) values["batch_size"] = 1024;
  }
  if (!dataset.has_many_graphs() && !samples && is_registered(model)) {
    if (const std::optional<int> epochs = model_recipe(model).epochs) values["epochs"] = *epochs;
  }
  // It decides the model's shape, and how the checkpoint reads other data.
  if (const DataSource source = given.data_source();
      source.is_file() && detail::was_cut_undirected(source.name)) {
    values["data"]["undirected"] = true;
  }
  return {"the defaults", values};
}

void explain_inputs(const GraphDataset& dataset, const ModelSpec& spec,
                    const NoteHandler& on_note) {
  const FeatureEncoder& encoder = spec.encoder;
  if (encoder.nodes.form == FeatureEncoding::Form::NodeIds ||
      encoder.nodes.form == FeatureEncoding::Form::Degrees) {
    on_note(fmt::format("There are no node features, so an embedding is trained for each {}",
                        encoder.has_many_graphs ? "degree" : "node"));
  }
  const bool takes_weights = (spec.recipe().takes_edge_weights && encoder.keeps_edge_weights) ||
                             (spec.encodes_edge_weights() && !dataset.data.edge_attr.defined());
  if (dataset.data.edge_weight.defined() && !takes_weights) {
    on_note("The edge weights are left out: edge_sage takes them, and gcn if none is negative");
  }
  if ((dataset.data.edge_attr.defined() ||
       std::ranges::any_of(dataset.edge_columns, &Column::has_cells)) &&
      !spec.recipe().takes_edge_features) {
    on_note("The edge features are left out: edge_sage takes them, and for many graphs gine");
  }
}

SideInputs side_inputs(const ModelSpec& spec, const EncodedGraph& encoded, Device device,
                       const Precision& precision) {
  SideInputs inputs;
  const Batch& data = encoded.data;
  inputs.are_nodes_in_order =
      spec.encoder.nodes.form == FeatureEncoding::Form::NodeIds &&
      all(Tensor(data.x).squeeze(1) == arange(data.num_nodes())).item<bool>();
  if (encoded.sparse_edge_attr.defined())
    inputs.edge_features = encoded.sparse_edge_attr.to(device);
  if (!encoded.own_features.defined()) return inputs;
  inputs.node_features = Parameter::from_own_rows(encoded.own_features.to(precision.input_type()),
                                                  data.num_nodes(), /*stays_on_host=*/true);
  inputs.node_features.requires_grad_(false);
  inputs.node_features.to(device);
  return inputs;
}

FitPlan steps_for(const Network& network, const Batch& data, const SideInputs& side,
                  const RunConfig& config, const Tensor& class_weights) {
  const int64_t batch_size = config.batch_size().value_or(1);
  if (data.ptr.defined()) {
    return batches_of(DataLoader(data[data.train_mask],
                                 {.batch_size = batch_size, .shuffle = true, .distributed = true}),
                      network, side, class_weights);
  }
  if (side.part != nullptr) {
    DataPart part = *side.part;
    const Tensor seeds = part.rows.train_mask;
    part.rows.train_mask = part.rows.val_mask = part.rows.test_mask = {};
    return batches_of(DistNeighborLoader(part, {.num_neighbors = config.fanout(),
                                                .input_nodes = seeds,
                                                .batch_size = batch_size,
                                                .shuffle = true}),
                      network, side, class_weights);
  }
  if (!config.fanout().empty()) {
    Data graph = static_cast<const Data&>(data);
    graph.train_mask = graph.val_mask = graph.test_mask = {};
    return batches_of(NeighborLoader(graph, {.num_neighbors = config.fanout(),
                                             .input_nodes = data.train_mask,
                                             .batch_size = batch_size,
                                             .shuffle = true,
                                             .distributed = true}),
                      network, side, class_weights);
  }
  return {.loss =
              [&, class_weights, labels = data.y[data.train_mask]] {
                return network.loss(network.forward(data, side)[data.train_mask], labels,
                                    class_weights);
              },
          .is_static = network.is_static(side) && !is_part(data.y)};
}

}  // namespace gnn::pipeline
