#pragma once

// A folder of tables that refer to each other by keys, as a database exports them.
// docs/related-tables.md has the rules, and the form of a schema.

#include <gnn/data/hetero_data.h>
#include <gnn/datasets/graph_dataset.h>

namespace gnn {

/// A table whose rows are the nodes of one type, in the file's order.
struct NodeTable {
  /// The file's name without its ending.
  std::string name;
  /// The column of its ids. If there is none, the rows are numbered from 1.
  std::string key = {};
  /// It has no file: its ids are those that join tables name, as the users of "ratings.csv".
  bool is_implied = false;
  /// A graph with no edges, as a FeatureEncoder takes it: `node_ids`, `node_columns` and `x`. The
  /// label's table also has `y`, the masks, the task and the class names.
  GraphDataset rows = {};
};

/// The edges of one foreign key, {"Track", "AlbumId", "Album"}, or of one join table,
/// {"Playlist", "PlaylistTrack", "Track"}. They are in the file's order.
struct Relation {
  EdgeType type;
  EdgeIndex edge_index = {};
  /// Where it was read. A foreign key has no `source_column`.
  std::string table = {}, source_column = {}, target_column = {};
  /// A join table's columns, with a row for each edge. At most one has the role Time.
  std::vector<Column> columns = {};
  /// [edges, 1], and NaN where unknown, if the label is a column of numbers of this join table.
  Tensor y = {};
  /// The rows that give no edge, since a key is empty, or points to no row.
  int64_t empty_rows = 0, dangling_rows = 0;

  bool is_join_table() const { return !source_column.empty(); }
  /// "Track.AlbumId" or "PlaylistTrack".
  std::string name() const { return is_join_table() ? table : table + '.' + target_column; }
};

struct RelatedTables {
  /// Both are in the order of the files' names.
  std::vector<NodeTable> tables = {};
  std::vector<Relation> relations = {};
  /// Where the label stands, as the files spell it; empty if there is none.
  std::string label_table = {}, label_column = {};
  /// All that was decided, as a JSON schema with which other files are read alike.
  std::string schema = {};
  /// What the reader assumed, skipped or could not tell. Show these to the user.
  std::vector<std::string> notes = {};

  /// By its name, in any letter case. An error lists those that there are.
  const NodeTable& table(std::string_view name) const;
  const Relation& relation(std::string_view name) const;

  /// Each table's `x`, label and masks, and each relation in one direction. A join table's time
  /// is the edge attribute "time", and its label is "label".
  HeteroData graph() const;
};

/// The tables, keys and relations with their counts, a line for each.
std::string to_string(const RelatedTables& tables);

struct RelatedOptions {
  /// The text of a JSON schema, for what names and values cannot tell.
  std::string schema = {};
  /// The relation that is to be predicted. If it names a table with two foreign keys, that is read
  /// as a join table, even if its rows have ids of their own.
  std::string relation = {};
  /// By table: how its columns were read in training. Take each from its FeatureEncoder.
  std::map<std::string, Schema> trained = {};
};

/// Whether this is a folder of two or more tables, and of no layout that read_dataset or
/// read_triples reads.
bool holds_related_tables(const std::filesystem::path& path);

/// Reads each .csv and .tsv file of the folder, also with .gz. `options.label` and `options.ignore`
/// name columns as "Track.GenreId"; the table may be left off if only one has the column. The label
/// gives no edge and no feature, and a table that it points to is left out.
RelatedTables read_related_tables(const std::filesystem::path& folder,
                                  const ReadOptions& options = {},
                                  const RelatedOptions& related = {});

}  // namespace gnn
