#pragma once

// The columns of a node table or an edge table. docs/tables.md says how they are told apart.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gnn {

/// What a column is for.
enum class ColumnRole { Feature, Id, Source, Target, Weight, Time, Label, Split, Ignored };

/// What its cells hold.
enum class ColumnKind {
  Number,
  Flag,      ///< 0 and 1, true and false, or yes and no
  Date,      ///< held as seconds since 1970
  List,      ///< the same count of numbers in each cell
  Category,  ///< words or codes that repeat
  Tags,      ///< any number of categories in each cell, such as "Action|Comedy"
  Id,        ///< words or codes that do not repeat
  Text,      ///< sentences
  Empty,
  Unread,  ///< left out before its cells were looked at
};

/// In lower case, and back.
std::string_view to_string(ColumnRole role);
std::string_view to_string(ColumnKind kind);
ColumnRole parse_column_role(std::string_view name);
ColumnKind parse_column_kind(std::string_view name);

/// All that was decided about a column when it was read.
struct ColumnType {
  /// From the header, or its number from 0. The second of two named "score" is "score.1".
  std::string name;
  ColumnRole role = ColumnRole::Feature;
  ColumnKind kind = ColumnKind::Number;
  /// How many numbers each cell holds.
  int64_t width = 1;
  /// How its dates and numbers are written; empty if no cell or option has settled that.
  std::optional<bool> day_first = {}, decimal_comma = {};
  /// For a source or a target: the graph is bipartite, and this column's ids get a prefix.
  bool has_own_ids = false;

  bool operator==(const ColumnType&) const = default;
};

/// A column's type and, for a feature or a time, its cells: a row for each node or edge.
struct Column : ColumnType {
  /// [rows, width] for numbers, flags, dates and lists; NaN where a value is missing.
  std::vector<double> numbers = {};
  /// For categories and tags: each row's index into the distinct `texts`; -1 where it is missing.
  std::vector<int32_t> codes = {};
  std::vector<std::string> texts = {};

  bool has_cells() const { return role == ColumnRole::Feature || role == ColumnRole::Time; }
  bool has_numbers() const { return kind < ColumnKind::Category; }
};

/// How a model's training data was read, so that other files are read alike.
struct Schema {
  std::vector<ColumnType> nodes = {}, edges = {};
  /// They tell whether a label such as "NA" or -1 is a class or a missing value.
  std::vector<std::string> class_names = {};
};

}  // namespace gnn
