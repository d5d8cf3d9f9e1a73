#pragma once

// Which column is what. An option decides first, then the schema of a trained model, and then the
// columns' names and values. Where these leave a choice, an error asks for the option.

#include <gnn/datasets/graph_dataset.h>

#include "datasets/internal/names_in_file.h"
#include "datasets/src/tables/read_column.h"

namespace gnn::detail {

using Places = std::vector<size_t>;

/// The roles of one table's columns. A column is free until it is given one.
class Roles {
 public:
  Roles(const TextTable& text, const std::vector<ColumnType>& remembered);

  const TextTable& table() const { return table_; }
  std::optional<ColumnRole> of(size_t column) const { return roles_[column]; }
  std::optional<size_t> find(ColumnRole role) const;
  Places free() const;
  /// How the column was read in training; null if it was not.
  const ColumnType* remembered(size_t column) const { return remembered_[column]; }
  /// Whether an option has named it.
  bool is_named(size_t column) const { return is_named_[column]; }

  void give(size_t column, ColumnRole role) { roles_[column] = role; }
  /// For the column that an option names, if it names one.
  void give_named(const std::optional<std::string>& name, ColumnRole role);
  /// Gives the free columns the roles that they had in training, unless another has one by now.
  void recall();
  /// The column at the place that had this role in a table with no header, if it is free.
  std::optional<size_t> recall_place(ColumnRole role) const;

  [[noreturn]] void ask(std::string_view question, const Places& choices,
                        std::string_view flags) const;

 private:
  const TextTable& table_;
  const std::vector<ColumnType>& schema_;
  std::vector<std::optional<ColumnRole>> roles_;
  std::vector<const ColumnType*> remembered_;
  std::vector<bool> is_named_;
};

/// Keeps the places for which `holds`, if that leaves at least `least`.
template <class Test>
void narrow(Places& places, size_t least, const Test& holds) {
  Places kept;
  std::ranges::copy_if(places, std::back_inserter(kept), holds);
  if (kept.size() >= least) places = std::move(kept);
}

/// Whether a row's words alone show it to be the header.
Table::NamesColumns names_node_columns(const ReadOptions& options);
Table::NamesColumns names_edge_columns(const ReadOptions& options);
/// Makes the first row the header if the rest of it and the `other` table, or null, show it to be.
void find_header_by_values(TextTable& table, const TextTable* other, bool holds_edges);

/// Gives the columns that the options name their roles. Either table may be null.
void give_named_roles(Roles* nodes, Roles* edges, const ReadOptions& options);
/// Gives every column of a node table its role. `edges` may be null.
void choose_node_roles(Roles& nodes, const Roles* edges, const ReadOptions& options,
                       std::vector<std::string>& notes);
/// Its last step: the free columns become features or the split, or are ignored.
void give_feature_roles(Roles& nodes, const ReadOptions& options);
/// The free columns of an edge table that may hold ids, and those that are known to.
Places possible_ends(const Roles& edges);
/// Gives every column of an edge table its role. `node_ids` may be null.
void choose_edge_roles(Roles& edges, const NamesInFile* node_ids, const ReadOptions& options,
                       std::vector<std::string>& notes);
/// Whether the sources and the targets are two kinds of node, each with ids of its own.
bool is_bipartite(const Roles& edges, bool has_node_table, const ReadOptions& options);

/// What the comments above an edge list say, in KONECT's or SNAP's words.
struct Declared {
  bool is_undirected = false;
  std::optional<bool> is_bipartite;
  /// KONECT's third column is a weight, and its fourth a time.
  bool is_konect = false;
};
Declared declared_by(const TextTable& edges);

}  // namespace gnn::detail
