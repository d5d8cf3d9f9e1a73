#pragma once

// The tables of a folder as text, while their keys are being found.

#include <deque>

#include "datasets/src/related/folder_schema.h"
#include "datasets/src/related/key_names.h"
#include "datasets/src/tables/roles.h"

namespace gnn::detail {

struct FolderTable;

struct ForeignKey {
  static constexpr int64_t kEmpty = -1, kDangling = -2;

  size_t column;
  FolderTable* target;
  /// The target's row for each row. There are none if the target is left out.
  std::vector<int64_t> rows = {};
};

struct FolderTable {
  explicit FolderTable(const std::string& table) : name(table), noun(table), given{table} {}

  /// Throws unless the table has it.
  size_t column_named(const std::string& column) const;
  ColumnName heading(size_t column) const { return ColumnName(text->heading(column)); }
  const ForeignKey* foreign_key(size_t column) const;
  /// Neither ignored, nor a key of either kind, nor said to be none.
  bool is_open(size_t column) const;

  std::string name;
  TableName noun;
  TableSchema given;
  /// Null if it is implied or skipped.
  std::unique_ptr<TextTable> text;
  /// The options as they hold for its cells.
  ReadOptions options;
  std::vector<bool> is_ignored, is_no_reference;
  std::optional<size_t> key, label, time;
  /// For an implied table, that of the first column that named it.
  ColumnName key_name{""};
  /// In the order of the rows.
  NamesInFile ids;
  std::vector<ForeignKey> foreign_keys;
  /// The source's and the target's column, if it is a join table.
  Places links;
  bool is_left_out = false;
};

struct Folder {
  /// Reads the files, and applies what the schema and the options say of their columns.
  Folder(const std::filesystem::path& folder, const FolderSchema& schema,
         const ReadOptions& options);

  /// In any letter case if need be; null if there is none.
  FolderTable* find(std::string_view name);
  /// Those that are read from a file, and not left out.
  std::vector<FolderTable*> with_text();
  /// For "Track.GenreId" that column, and for "GenreId" each that is so named.
  std::vector<std::pair<FolderTable*, size_t>> columns_named(const std::string& name);
  void note(const FolderTable& table, std::string_view text);

  std::string path;
  bool guesses;
  std::deque<FolderTable> tables;
  std::vector<std::string> notes;
};

// The steps, in their order.

void find_primary_keys(Folder& folder);
void find_label(Folder& folder, const std::string& name);
void find_foreign_keys(Folder& folder);
/// `relation` is as in RelatedOptions.
void find_join_tables(Folder& folder, const std::string& relation);
/// Leaves out what the label points to, and all that leads to a table that is left out.
void cut_off_label(Folder& folder);

/// If `relation` is a foreign key, ignores the columns beside it that name the same thing.
void cut_off_relation(Folder& folder, const std::string& relation);

/// Looks each cell of a column up in the target's ids. An implied table gains those that it lacks.
ForeignKey follow(const FolderTable& table, size_t column, FolderTable& target);

/// The tables whose names and keys a column's name fits best.
std::vector<FolderTable*> tables_named_by(Folder& folder, const FolderTable& table, size_t column);

/// Whether no cell is empty, and none repeats another.
bool is_unique(const Cells& cells);
bool holds_numbers(const Cells& cells);

}  // namespace gnn::detail
