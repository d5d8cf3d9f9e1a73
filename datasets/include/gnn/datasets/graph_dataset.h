#pragma once

// Your own graphs, from files. docs/graph-files.md describes the formats.

#include <gnn/data/batch.h>
#include <gnn/datasets/columns.h>

#include <filesystem>
#include <optional>
#include <string>

namespace gnn {

enum class Task {
  Classification,  ///< `y` is int64 [n], and -1 where unknown
  Regression,      ///< `y` is fp32 [n, outputs], and NaN where unknown
  MultiLabel,      ///< the same, with 0 or 1 for each output
};

/// "classification", "regression" or "multilabel", and back in any letter case.
std::string_view to_string(Task task);
Task parse_task(std::string_view name);

struct GraphDataset {
  /// One graph, or many with a label for each. `x`, `y` and the masks may be undefined. No mask
  /// selects a row that has no label.
  Batch data = {};
  Task task = Task::Classification;
  /// The file's name for each node. If empty, the nodes are numbered from `first_id`.
  std::vector<std::string> node_ids = {};
  int64_t first_id = 0;
  /// The file's name for each class. If empty, the classes are their numbers.
  std::vector<std::string> class_names = {};
  /// The node table's columns of plain numbers, which became `x`. There a missing value is its
  /// column's mean, and a node with no row is all zeros.
  std::vector<std::string> feature_names = {};
  /// Every column of the tables, if there were any. A FeatureEncoder takes these in place of `x`.
  std::vector<Column> node_columns = {}, edge_columns = {};
  /// Whether any mask was drawn at random.
  bool has_drawn_split = false;
  /// What the reader assumed, skipped or filled in. Show these to the user.
  std::vector<std::string> notes = {};
  /// With `shard_features`, in place of `data.x`: this rank's own_rows() of it, in fp32, for
  /// Parameter::from_own_rows.
  Tensor own_features = {};

  bool has_many_graphs() const { return data.ptr.defined(); }
  std::string id_of(int64_t node) const;
};

struct ReadOptions {
  /// A table with a row for each node of an edge list, Matrix Market or `.npy` file.
  std::filesystem::path nodes = {};
  /// Its columns, by name or by number from 0. By default the label is the column that is named
  /// like one, and the features are all other columns but ids and free text.
  std::optional<std::string> label = {};
  std::optional<std::vector<std::string>> features = {};
  /// Whether an edge list's first row names the columns. By default its content decides.
  std::optional<bool> header = {};
  /// Joins each pair of linked nodes once in each direction.
  bool undirected = false;
  /// By default, words and a few whole numbers are classes, and several columns of 0 and 1
  /// are MultiLabel.
  std::optional<Task> task = {};
  /// Which of the file's splits to take. If it has none, the seed of the random split.
  int64_t split = 0;
  /// Fills the masks that the file lacks by a stratified random split: 60, 20 and 20 % of the
  /// nodes, or 80, 10 and 10 % of the graphs.
  bool draw_split = true;
  /// Reads only this rank's rows of the features. It needs an HDF5 graph file with a dense `x`.
  bool shard_features = false;

  /// The node table's column of ids, and the edge table's columns. By default their names and
  /// values decide, and an error asks where they cannot.
  std::optional<std::string> id = {}, source = {}, target = {}, weight = {}, time = {};
  /// Columns of either table to leave out.
  std::vector<std::string> ignore = {};
  /// More words that mean a missing value, each as "WORD" or "COLUMN=WORD". If any applies to the
  /// label, even "", labels such as "NA" among words, or -1, are classes unless they are listed.
  /// "COLUMN=" lets a word such as "NULL" be an id in that column.
  std::vector<std::string> missing = {};
  /// The encoding of text with no byte-order mark, as iconv names it. By default UTF-8.
  std::string encoding = {};
  /// Whether the sources and the targets are two kinds of node, each with ids of its own.
  std::optional<bool> bipartite = {};
  /// How to read ambiguous cells: "01/02/2024", and "1,234".
  std::optional<bool> day_first = {}, decimal_comma = {};
  /// Reads the tables as a model's training data was read. Take it from its FeatureEncoder.
  std::optional<Schema> schema = {};
  /// Leaves a node table's labels and split unread, as for predictions.
  bool skip_labels = false;
  /// Of the floating features, edge values and labels. With Float64, none passes through fp32.
  DType dtype = DType::Float32;
  /// The edges themselves are to be predicted. Columns such as "userId" and "movieId" are then two
  /// kinds of node even if they share numbers, and a column is a weight only if `weight` names it.
  /// No reverse edge is added.
  bool for_links = false;
};

/// Reads a TU or OGB folder or zip, `.npz`, `.npy` or a folder of those, Matrix Market, GraphML,
/// an edge list, or a file from write_graph_file. An error names the file, the line and the cause.
GraphDataset read_dataset(const std::filesystem::path& path, const ReadOptions& options = {});

/// The newest format that this release reads, and the one that it writes.
inline constexpr int kGraphFileVersion = 2;

/// Saves all but the notes as one HDF5 file, which it replaces atomically.
void write_graph_file(const std::filesystem::path& path, const GraphDataset& dataset);

}  // namespace gnn
