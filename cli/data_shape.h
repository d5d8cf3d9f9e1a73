#pragma once

// What a model of `gnn train` takes from its data, and so must remember to run on other data.

#include <gnn/datasets/graph_dataset.h>

#include <nlohmann/json.hpp>

namespace gnn::cli {

/// A value enters the model as (value - mean) / scale. Both are fp32 [columns].
struct Scaling {
  Tensor mean, scale;
};

/// The columns of the nodes' or the edges' features.
struct Columns {
  enum Kind {
    Absent,
    Words,       ///< sparse, and each row is normalised
    Sparse,      ///< as they are
    Scaled,      ///< dense; all but flags of 0 and 1 get mean 0 and deviation 1
    Categories,  ///< integers, each with an embedding
    NodeIds,     ///< for one graph with no features: an embedding for each node
    Degrees,     ///< for many graphs with no features: an embedding for each degree
  };

  Kind kind = Absent;
  int64_t count = 0;
  /// For each embedded column, the number of its values.
  std::vector<int64_t> categories = {};
  Scaling scaling = {};
};

struct DataShape {
  /// `is_citation_graph` takes the features for words, whatever their density.
  static DataShape of(const GraphDataset& dataset, bool is_citation_graph);
  static uint64_t hash_of_ids(const GraphDataset& dataset);
  /// The scalings are placeholders, for a checkpoint's weights to fill.
  static DataShape from_json(const nlohmann::json& saved, const std::string& origin);
  /// It leaves out names that are too long for a checkpoint's config.
  nlohmann::json to_json() const;

  /// The data as the model takes it, on the CPU. Named features are found by name. Throws if it is
  /// not of this shape.
  Batch prepare(const GraphDataset& dataset) const;
  /// The same for a shard of the features. prepare() then gives the nodes' numbers in their place.
  Tensor prepare_own_features(const GraphDataset& dataset) const;
  void require_same_labels(const GraphDataset& dataset, const std::string& origin) const;

  bool has_many_graphs = false;
  Columns nodes, edges;
  bool has_edge_weights = false;
  Task task = Task::Classification;
  int64_t outputs = 0;
  /// Of a regression's targets.
  Scaling scaling;
  std::vector<std::string> class_names, feature_names;
  /// Of the ids, in their order, if the nodes are embedded.
  uint64_t id_hash = 0;
};

}  // namespace gnn::cli
