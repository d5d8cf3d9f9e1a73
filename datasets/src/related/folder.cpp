#include "datasets/src/related/folder.h"

#include <numeric>

#include "datasets/src/formats/other_formats.h"
#include "datasets/src/related/folder_files.h"
#include "datasets/src/tables/name_list.h"
#include "gnn/internal/base/check.h"
#include "io/internal/file.h"

namespace gnn::detail {
namespace {

/// Each column's name is held against each table's.
constexpr size_t kMaxColumnsTimesTables = 20'000'000;

/// "GenreId" for "Track.GenreId" and the table "Track".
std::optional<std::string> after_table(const std::string& name, const FolderTable& table) {
  const std::string wanted = folded(table.name);
  for (size_t dot = name.find('.'); dot != name.npos; dot = name.find('.', dot + 1)) {
    if (folded(name.substr(0, dot)) == wanted) return name.substr(dot + 1);
  }
  return std::nullopt;
}

void load_table(FolderTable& table, const std::filesystem::path& file, const ReadOptions& options) {
  refuse_other_formats(file);
  table.text = std::make_unique<TextTable>(
      Table(Lines(gunzip_by_name(open_file(file)), options.encoding),
            {.has_header = true, .names_columns = [](const auto&) { return false; }}));
  const TextTable& text = *table.text;
  GNN_CHECK(!parse_number(text.heading(0)), text.file(),
            "starts with {}, and its first line must name the columns", in_quotes(text.heading(0)));
  table.is_ignored = table.is_no_reference = std::vector<bool>(text.width());
  table.options = options;
  table.options.schema.reset();
  for (std::string& entry : table.options.missing) {
    if (entry.find('=') != entry.npos) entry = after_table(entry, table).value_or(entry);
  }
}

void apply_given_columns(FolderTable& table, bool guesses) {
  const TableSchema& given = table.given;
  for (const std::string& name : given.ignore) {
    // Later files need not have what training left out.
    if (guesses || table.text->find(name)) table.is_ignored[table.column_named(name)] = true;
  }
  if (given.time) table.time = table.column_named(*given.time);
  for (const auto& [column, target] : given.references) {
    if (target.empty()) table.is_no_reference[table.column_named(column)] = true;
  }
}

}  // namespace

size_t FolderTable::column_named(const std::string& column) const {
  if (const auto found = text->find(column)) return *found;
  Places all(text->width());
  std::iota(all.begin(), all.end(), 0);
  fail(text->file(), "there is no column {}; the columns are {}", in_quotes(column),
       text->listed(all));
}

const ForeignKey* FolderTable::foreign_key(size_t column) const {
  const auto found = std::ranges::find(foreign_keys, column, &ForeignKey::column);
  return found == foreign_keys.end() ? nullptr : &*found;
}

bool FolderTable::is_open(size_t column) const {
  return !is_ignored[column] && !is_no_reference[column] && column != key && column != time &&
         foreign_key(column) == nullptr;
}

Folder::Folder(const std::filesystem::path& folder, const FolderSchema& schema,
               const ReadOptions& options)
    : path(folder.string()), guesses(schema.guess) {
  const std::vector<FolderFile> files = files_ending_in(folder, {".csv", ".tsv"});
  GNN_CHECK(!files.empty(), path, "is no folder with .csv or .tsv files");
  GNN_CHECK(std::max(files.size(), schema.tables.size()) <= kMaxTables, path,
            "has more than the limit of {} tables", kMaxTables);
  std::vector<std::string> names;
  for (const FolderFile& file : files) {
    GNN_CHECK(is_utf8(file.name), path, "the name of the file {} is not UTF-8", excerpt(file.name));
    GNN_CHECK(find(file.name) == nullptr, path, "holds two files for the table {}",
              in_quotes(file.name));
    tables.emplace_back(names.emplace_back(file.name)).is_left_out = !guesses;
  }
  for (const TableSchema& given : schema.tables) {
    FolderTable* table = find(given.name);
    GNN_CHECK(table != nullptr || given.is_implied || (given.skip && !guesses), path,
              "the schema has the table {}, and the folder has only {}", in_quotes(given.name),
              name_list(names));
    if (table == nullptr) table = &tables.emplace_back(given.name);
    // A saved model knows its tables by the schema's spelling.
    if (!guesses) table->name = given.name;
    table->given = given;
    table->is_left_out = given.skip;
  }
  size_t columns = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    FolderTable& table = tables[i];
    if (table.is_left_out || table.given.is_implied) continue;
    // SQLite writes no header above no rows.
    if (guesses && readable_size(files[i].path) == 0) {
      table.is_left_out = true;
      notes.push_back(files[i].path.string() + ": is empty, and is left out");
      continue;
    }
    load_table(table, files[i].path, options);
    columns += table.text->width();
    GNN_CHECK(columns * tables.size() <= kMaxColumnsTimesTables, path,
              "its tables times their columns are past the limit of {}", kMaxColumnsTimesTables);
    apply_given_columns(table, guesses);
  }
  const auto require_columns = [&](const std::string& name) {
    const auto found = columns_named(name);
    GNN_CHECK(!found.empty(), path, "no table has a column {}", in_quotes(name));
    return found;
  };
  for (const std::string& name : options.ignore) {
    for (const auto& [table, column] : require_columns(name)) table->is_ignored[column] = true;
  }
  if (!options.time) return;
  for (const auto& [table, column] : require_columns(*options.time)) table->time = column;
}

FolderTable* Folder::find(std::string_view name) {
  const auto found = std::ranges::find(tables, folded(name),
                                       [](const FolderTable& table) { return folded(table.name); });
  return found == tables.end() ? nullptr : &*found;
}

std::vector<FolderTable*> Folder::with_text() {
  std::vector<FolderTable*> found;
  for (FolderTable& table : tables) {
    if (table.text && !table.is_left_out) found.push_back(&table);
  }
  return found;
}

std::vector<std::pair<FolderTable*, size_t>> Folder::columns_named(const std::string& name) {
  std::vector<std::pair<FolderTable*, size_t>> found;
  for (FolderTable* table : with_text()) {
    const std::optional<std::string> own = after_table(name, *table);
    if (const auto column = table->text->find(own.value_or(name))) {
      if (own) return {{table, *column}};
      found.emplace_back(table, *column);
    }
  }
  return found;
}

void Folder::note(const FolderTable& table, std::string_view text) {
  notes.push_back(fmt::format("{}: {}", table.text ? table.text->file() : path, text));
}

bool is_unique(const Cells& cells) {
  NamesInFile seen;
  int64_t row = 0;
  for (const std::string_view cell : cells) {
    if (cell.empty() || seen.number_of(cell) != row++) return false;
  }
  return true;
}

bool holds_numbers(const Cells& cells) {
  return std::ranges::all_of(cells.sample(), [](std::string_view cell) {
    return is_missing_value(cell) || parse_number(cell, true);
  });
}

}  // namespace gnn::detail
