#pragma once

// The JSON schema of a folder of tables. What it leaves open is told from names and values.

#include <optional>
#include <string>
#include <vector>

namespace gnn::detail {

struct TableSchema {
  std::string name;
  bool skip = false, is_implied = false;
  /// Empty if the table is to have none.
  std::optional<std::string> key = {};
  /// Each column with the table that it points to, which is empty if it is no key.
  std::vector<std::pair<std::string, std::string>> references = {};
  /// The source's and the target's column of a join table; none if the rows are nodes.
  std::optional<std::vector<std::string>> links = {};
  std::optional<std::string> time = {};
  std::vector<std::string> ignore = {};
};

struct FolderSchema {
  std::vector<TableSchema> tables = {};
  std::optional<std::string> label = {};
  /// If not, only the tables and the keys that it lists count.
  bool guess = true;
};

/// An empty text says nothing.
FolderSchema parse_folder_schema(const std::string& folder, const std::string& text);
std::string to_json(const FolderSchema& schema);

}  // namespace gnn::detail
