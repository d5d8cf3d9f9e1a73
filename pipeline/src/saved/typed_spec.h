#pragma once

#include <gnn/datasets/triples.h>
#include <gnn/pipeline/feature_encoder.h>

#include <nlohmann/json_fwd.hpp>

#include "pipeline/src/links/link_parts.h"

namespace gnn::pipeline {

/// What a model of related tables, links or triples took from its data.
struct TypedSpec {
  enum class Target { Column, Links, Ratings, Triples };

  struct Table {
    std::string name;
    /// Its `nodes` are Absent if the table has no features.
    FeatureEncoder encoder = {};
    /// Those of the rows of its embedding, if it has one.
    std::vector<std::string> ids = {};

    bool has_features() const { return encoder.nodes.form != FeatureEncoding::Form::Absent; }
  };

  struct Ratings {
    double mean = 0, scale = 1, lowest = 0, highest = 0;
  };

  static TypedSpec from_json(const nlohmann::json& saved);
  std::string to_json() const;

  bool predicts_links() const { return target != Target::Column; }
  size_t place_of(const std::string& table) const;
  /// The places of the tables whose rows the model scores: for a column, twice the same.
  std::pair<size_t, size_t> ends() const;

  Target target = Target::Column;
  /// For triples, one table of all entities, and its relations with itself.
  std::vector<Table> tables = {};
  std::vector<EdgeType> relations = {};
  /// Of the label's table, or of the relation to predict.
  size_t place = 0;
  /// A folder's, as JSON. It is empty for a single graph.
  std::string schema = {};
  /// Of the relation to predict.
  bool is_directed = true;
  uint64_t split_seed = 0;
  LinkCuts cuts = {};
  Ratings ratings = {};
};

}  // namespace gnn::pipeline
