#pragma once

// From a dataset's columns to a model's inputs. docs/features.md says what each kind becomes.

#include <gnn/datasets/graph_dataset.h>

namespace gnn {

/// What one column of a table becomes.
struct ColumnEncoding {
  /// Where its values come from.
  enum class Origin { Cells, EdgeWeight, InDegree, OutDegree };

  /// A number enters as (value - center) / scale, and a gap as `fill`. A scale of 0 leaves it out.
  struct Scaling {
    double center = 0, scale = 0, fill = 0;
  };

  std::string name;
  ColumnKind kind = ColumnKind::Number;
  Origin origin = Origin::Cells;
  /// One for each number in a cell.
  std::vector<Scaling> scalings = {};
  /// Of a date, in seconds: each adds the sine and the cosine of its phase.
  std::vector<double> periods = {};
  /// In folded case and sorted; each has a feature that is 0 or 1.
  std::vector<std::string> categories = {};
  /// Whether a last feature flags the gaps among numbers, or the rare and new categories.
  bool flags_others = false;

  /// The features that it gives.
  int64_t width() const;
};

/// How the nodes, or the edges, get their features.
struct FeatureEncoding {
  enum class Form {
    Absent,
    Table,       ///< column by column
    Scaled,      ///< an array, as (value - mean) / scale
    Words,       ///< an array whose rows are made to add up to 1
    Categories,  ///< an array of integers, as rows of one embedding whose last is for new values
    NodeIds,     ///< for one graph with no features: each node's row of an embedding
    Degrees,     ///< for many graphs with no features: the row of each node's in-degree
  };

  Form form = Form::Absent;
  /// The features that a table gives, or the columns of an array.
  int64_t width = 0;
  /// Features that are mostly zeros are stored sparse. A Linear then embeds each category.
  bool is_sparse = false;
  std::vector<ColumnEncoding> columns = {};
  std::vector<double> mean = {}, scale = {};
  /// For each column that is to be embedded, the number of its values.
  std::vector<int64_t> embedding_rows = {};
  /// Of an array's columns, or of the embedded nodes, if they have any.
  std::vector<std::string> names = {};
  /// Of the embedded nodes' ids in their order, if `names` is empty.
  uint64_t id_hash = 0;
};

struct FeatureEncoderOptions {
  /// For one graph: whether the edges' columns, weights and `edge_attr` become edge features.
  bool encodes_edges = true;
  /// Adds the logarithms of each node's in-degree and out-degree to a table's columns.
  bool adds_degrees = false;
  /// Takes `x` for counts of words, as in a citation graph.
  bool is_bag_of_words = false;
};

struct EncodedGraph {
  /// On the CPU. With an embedding, `x` holds the numbers of its rows.
  Batch data;
  /// In place of `data.edge_attr`, if the edges' encoding is sparse.
  SparseMatrix sparse_edge_attr = {};
  /// From the dataset's `own_features`; `data.x` then holds the nodes' numbers.
  Tensor own_features = {};
  /// What differs from the training data. Show these to the user.
  std::vector<std::string> notes = {};
};

/// Learns from the training rows how to prepare each column, and prepares any data in that way.
///
///     const auto encoder = gnn::FeatureEncoder::fit(dataset);
///     const gnn::Batch data = encoder.encode(dataset).data;
struct FeatureEncoder {
  /// With no `train_mask`, it learns from all rows. With a shard, every rank must call it.
  static FeatureEncoder fit(const GraphDataset& dataset, const FeatureEncoderOptions& options = {});
  /// Columns are found by name. Throws if one is missing, or of another kind. `dtype` is Float32 or
  /// Float64.
  EncodedGraph encode(const GraphDataset& dataset, DType dtype = DType::Float32) const;

  std::string to_json() const;
  static FeatureEncoder from_json(std::string_view text);

  /// For ReadOptions, so that other files are read as the training data was.
  Schema schema = {};
  FeatureEncoding nodes = {}, edges = {};
  bool has_many_graphs = false;
  /// Whether `edge_weight` stays. It does if training had weights, and none below 0.
  bool keeps_edge_weights = false;
};

}  // namespace gnn
