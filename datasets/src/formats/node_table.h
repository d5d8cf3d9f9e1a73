#pragma once

#include <gnn/datasets/graph_dataset.h>

#include "datasets/src/formats/names_in_file.h"
#include "io/src/table.h"

namespace gnn::detail {

/// The id in a row's field. Throws if it is empty or too long.
const std::string& id_in(const Table& table, const Row& row, size_t column);

/// Adds what the reader of a table passed over to the notes.
void note_lines_passed_over(const Table& table, std::vector<std::string>& notes);

/// A table with a row for each node: its id, and any features, label and part of the split.
class NodeTable {
 public:
  explicit NodeTable(const ReadOptions& options);

  const std::vector<std::string>& ids() const { return ids_; }
  /// Gives the dataset its features, labels and masks. `nodes` has the node of each row.
  void join(GraphDataset& dataset, const std::vector<int64_t>& nodes) const;
  /// For a graph whose ids are the numbers from its `first_id`.
  void join_by_number(GraphDataset& dataset) const;

 private:
  void choose_columns();
  size_t column_named(const std::string& name) const;
  void add(const Row& row);
  void join_labels(GraphDataset& dataset, const std::vector<int64_t>& row_of_node) const;

  ReadOptions options_;
  Table table_;
  size_t id_column_ = 0;
  std::optional<size_t> label_column_, split_column_;
  std::vector<size_t> feature_columns_;
  std::vector<std::string> notes_;

  std::vector<std::string> ids_;
  std::vector<int64_t> lines_;
  std::vector<float> features_;
  NamesInFile label_names_;
  /// -1 where there is none.
  std::vector<int64_t> labels_, parts_;
};

}  // namespace gnn::detail
