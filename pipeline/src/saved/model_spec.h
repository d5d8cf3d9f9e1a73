#pragma once

#include <gnn/pipeline/feature_encoder.h>
#include <gnn/pipeline/model_registry.h>
#include <gnn/pipeline/node_split.h>
#include <gnn/pipeline/notes.h>
#include <gnn/pipeline/potential_spec.h>

#include <gnn/train/precision.h>
#include <nlohmann/json_fwd.hpp>

#include "pipeline/src/saved/typed_spec.h"

namespace gnn::pipeline {

class RunConfig;

/// A value enters the model as (value - mean) / scale. Both are fp32 [columns].
struct Scaling {
  Tensor mean, scale;
};

/// All that a model of `gnn train` took from its recipe and its data, apart from its weights.
struct ModelSpec {
  static ModelSpec fit(const GraphDataset& dataset, const RunConfig& config);
  /// The targets' scaling is a placeholder, for a checkpoint's weights to fill.
  static ModelSpec from_json(const nlohmann::json& saved);
  std::string to_json() const;

  /// Gives the data this model's classes and split. Throws if it has other labels.
  void align_labels(GraphDataset& dataset, const NoteHandler& on_note) const;
  EncodedGraph encode(const GraphDataset& dataset, const Precision& precision,
                      const NoteHandler& on_note) const;

  Architecture architecture;
  FeatureEncoder encoder;
  Task task = Task::Classification;
  int64_t outputs = 0;
  /// If it was drawn at random.
  std::optional<NodeSplit> split = {};
  /// Of a regression's targets.
  Scaling target_scaling = {};
  /// Whether each edge of the training data had its reverse.
  bool was_undirected = false;
  /// For related tables, links and triples. Of `encoder`, only the schema then counts.
  std::optional<TypedSpec> typed = {};
  /// For atoms. Of the rest, only the architecture's name then counts.
  std::optional<PotentialSpec> potential = {};

  /// Throws if there is none.
  const TypedSpec& typed_spec() const {
    if (!typed) throw Error("the model is not one of related tables, links or triples");
    return *typed;
  }
  const ModelRecipe& recipe() const { return model_recipe(architecture.name); }
  /// Whether a weight that an edge list gives is one of the edge features.
  bool encodes_edge_weights() const {
    return recipe().takes_edge_features && !encoder.has_many_graphs;
  }
  const std::vector<std::string>& class_names() const { return encoder.schema.class_names; }
};

/// Of each column. NaN stands for a missing value.
Scaling scaling_of(const Tensor& values);
Architecture architecture_for(const FeatureEncoder& encoder, const RunConfig& config);

/// From the `data_shape` of release 0.1.0. An array's scaling is a placeholder too.
ModelSpec spec_of_first_release(const nlohmann::json& shape, const RunConfig& config);

}  // namespace gnn::pipeline
