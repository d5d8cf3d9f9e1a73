#pragma once

#include <gnn/datasets/graph_dataset.h>

#include <array>

#include "datasets/src/formats/names_in_file.h"
#include "io/src/table.h"

namespace gnn::detail {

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
  void choose_features();
  void add(const Row& row);
  int64_t label_in(const Row& row);
  int64_t part_in(const Row& row) const;

  ReadOptions options_;
  Table table_;
  size_t id_column_ = 0;
  std::optional<size_t> label_column_, split_column_;
  std::array<std::optional<size_t>, 3> mask_columns_;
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
