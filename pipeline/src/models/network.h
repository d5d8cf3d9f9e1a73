#pragma once

#include <gnn/data/data_part.h>
#include <gnn/data/neighbor_loader.h>
#include <gnn/layers/embedding.h>
#include <gnn/layers/mlp.h>
#include <gnn/pipeline/model_registry.h>

#include "pipeline/src/models/typed_encoder.h"
#include "pipeline/src/saved/model_spec.h"

namespace gnn::pipeline {

/// Inputs that a Data cannot hold. Each may be undefined.
struct SideInputs {
  /// Sharded. The data's `x` then holds the numbers of their rows.
  Parameter node_features = {};
  /// Of all edges of the one graph.
  SparseMatrix edge_features = {};
  /// Whether embedded nodes are the first rows of their table, and so need no look-up.
  bool are_nodes_in_order = false;
  /// For a column of related tables: all of them. The data then gives only the labels and the
  /// split.
  TypedInputs tables = {};
  /// What is sampled from, if the data is a partitioned graph.
  std::shared_ptr<const DataPart> part = {};
};

/// A model of `gnn train`, with what its data needs around it: embeddings before, and for many
/// graphs a pooling and a head behind. It takes data that the spec's encoder has prepared.
class Network {
 public:
  /// `spec` must outlive it.
  explicit Network(const ModelSpec& spec);

  /// Whether a step on the whole graph can be captured.
  bool is_static(const SideInputs& side) const;

  Module& module() const;
  /// The scalings of dense arrays also stand among the weights, and at first stood only there.
  bool holds_input_scalings() const { return node_scaler_ != nullptr || edge_scaler_ != nullptr; }
  void copy_input_scalings_to(FeatureEncoder& encoder) const;

  /// A row for each node, or for each graph.
  Tensor forward(const Batch& data, const SideInputs& side) const;
  /// A row for each seed.
  Tensor forward(const SampledBatch& batch, const SideInputs& side) const;
  /// The same as forward(), in pieces that bound the memory.
  Tensor predict(const Batch& data, const SideInputs& side,
                 const LayerwiseOptions& layerwise = {}) const;
  /// `weights` may have one for each class, or for the positives of each of many labels.
  Tensor loss(const Tensor& out, const Tensor& labels, const Tensor& weights = {}) const;

 private:
  struct Scaler;
  struct OfTables;

  const Embedding* add_table(const char* name, const FeatureEncoding& encoding);
  /// `edge_ids` are those of a sampled batch.
  Data embedded(Data data, const SideInputs& side, const Tensor& edge_ids = {}) const;
  Tensor checked(Tensor out, int64_t rows) const;
  Tensor finished(const Tensor& out) const;

  const ModelSpec& spec_;
  /// One of the two is null.
  std::unique_ptr<NodeModel> body_;
  std::shared_ptr<OfTables> of_tables_;
  const Embedding *node_table_ = nullptr, *edge_table_ = nullptr;
  const Linear* edge_lin_ = nullptr;
  const MLP* head_ = nullptr;
  const Scaler *node_scaler_ = nullptr, *edge_scaler_ = nullptr, *output_scaler_ = nullptr;
};

}  // namespace gnn::pipeline
