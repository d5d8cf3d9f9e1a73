#include "pipeline/src/serving/trained_model.h"

#include "data/internal/fields.h"
#include "datasets/internal/consistency.h"
#include "datasets/internal/undirected.h"
#include "gnn/internal/base/check.h"
#include "io/internal/table/unicode.h"
#include "pipeline/src/exact_type.h"
#include "pipeline/src/training/training_data.h"

namespace gnn::pipeline {

TrainedModel::TrainedModel(SavedRun saved, const PredictorOptions& options)
    : ServedModel(saved.compute(options.compute), options.on_note),
      saved_(std::move(saved)),
      training_data_(RunConfig({saved_.settings}).data_source()),
      network_(saved_.spec) {
  network_.module().to(exact_type(precision));
  load_weights(saved_.path, network_.module(), options.weights);
  place(network_.module());
  saved_.path = std::filesystem::absolute(saved_.path);
}

void TrainedModel::protect_inputs_from(const std::string& output) const {
  refuse_to_replace(saved_.path, output);
  training_data_.protect_from(output);
}

GraphDataset TrainedModel::read(const Settings& settings, const std::string& output) const {
  if (!output.empty()) protect_inputs_from(output);
  return load(saved_.data_source(settings, SavedRun::Use::Predicting), output);
}

void TrainedModel::require_data_to_suffice() const {
  const FeatureEncoding& nodes = saved_.spec.encoder.nodes;
  for (const ColumnEncoding& column : nodes.columns) {
    GNN_CHECK(column.kind <= ColumnKind::Flag, "Predictor",
              "the column {} is of the kind {}, which x cannot hold; pass a GraphDataset with "
              "node_columns",
              detail::in_quotes(column.name), to_string(column.kind));
  }
  if (nodes.form != FeatureEncoding::Form::NodeIds) return;
  for (size_t node = 0; node < nodes.names.size(); ++node) {
    GNN_CHECK(
        nodes.names[node] == std::to_string(node), "Predictor",
        "the model knows its nodes by their ids, such as {}, which a Data does not have; pass "
        "a GraphDataset with node_ids",
        detail::in_quotes(nodes.names[node]));
  }
}

GraphDataset TrainedModel::adapted(GraphDataset dataset) const {
  Batch& data = dataset.data;
  detail::drop_labels(data);
  data = data.to(Device::cpu());
  if (saved_.spec.encoder.has_many_graphs) detail::find_graphs("Predictor", data);
  if (training_data_.options.undirected) detail::make_undirected(dataset);
  return dataset;
}

void TrainedModel::note_other_edges(bool has_weights,
                                    const std::function<bool()>& is_undirected) const {
  const ModelSpec& spec = saved_.spec;
  if (spec.encoder.keeps_edge_weights && !has_weights &&
      (spec.recipe().takes_edge_weights || spec.encodes_edge_weights())) {
    on_note("The model was trained with edge weights, and this data has none, so each is 1");
  }
  if (spec.was_undirected && !is_undirected()) {
    on_note(
        "In training each edge ran both ways, and here some run one way; if the graph is "
        "undirected, give both directions, or add --undirected");
  }
}

std::pair<Batch, SideInputs> TrainedModel::inputs_of(const GraphDataset& dataset) const {
  const ModelSpec& spec = saved_.spec;
  note_other_edges(dataset.data.edge_weight.defined(),
                   [&] { return detail::seems_undirected(dataset.data.edge_index); });
  const EncodedGraph encoded = spec.encode(dataset, precision, on_note);
  return {placed(encoded.data, device, precision), side_inputs(spec, encoded, device, precision)};
}

Predictions TrainedModel::run(const GraphDataset& dataset) const {
  const ModelSpec& spec = saved_.spec;
  const auto [data, side] = inputs_of(dataset);
  return {network_.predict(data, side), spec.task,
          spec.encoder.has_many_graphs ? std::vector<std::string>() : dataset.node_ids,
          dataset.first_id, spec.class_names()};
}

}  // namespace gnn::pipeline
