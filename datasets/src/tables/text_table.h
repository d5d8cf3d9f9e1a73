#pragma once

#include <optional>
#include <unordered_map>

#include "io/internal/table/table.h"

namespace gnn::detail {

/// An id, a label or a category.
inline constexpr size_t kMaxNameBytes = 1024;

/// A column's text, in no more memory than it has in the file. No cell holds a zero byte.
class Cells {
 public:
  class Iterator {
   public:
    explicit Iterator(const char* cell) : cell_(cell) {}
    std::string_view operator*() const { return cell_; }
    void operator++() { cell_ = cell_.data() + cell_.size() + 1; }
    bool operator!=(const char* end) const { return cell_.data() != end; }

   private:
    std::string_view cell_;
  };

  void add(const std::string& cell) { bytes_.append(cell.c_str(), cell.size() + 1); }
  Iterator begin() const { return Iterator(bytes_.c_str()); }
  const char* end() const { return bytes_.data() + bytes_.size(); }
  std::string_view front() const { return *begin(); }
  void pop_front() { bytes_.erase(0, front().size() + 1); }
  void clear() { std::string().swap(bytes_); }

  /// Whether any cell after the first is this one.
  bool has_below_first(std::string_view cell) const;
  /// Up to about a thousand that are not empty, from all parts of the column.
  std::vector<std::string_view> sample() const;

 private:
  std::string bytes_;
};

/// A whole table as text, so that all of a column can tell what it is.
class TextTable {
 public:
  /// With a header, for a format that is not made of lines.
  TextTable(std::string file, const std::vector<std::string>& names);
  /// Reads to the end.
  explicit TextTable(Table table);
  void add_row(const Row& row);
  /// For a header that only the rows below it have shown to be one.
  void take_first_row_as_header();

  const std::string& file() const { return file_; }
  size_t width() const { return columns_.size(); }
  int64_t rows() const { return rows_; }
  bool has_header() const { return !header_.empty(); }
  /// As written; empty if there is none.
  std::string_view heading(size_t column) const;
  /// No two are the same. A column with no heading has its number.
  const std::string& name(size_t column) const { return names_[column]; }
  std::string listed(const std::vector<size_t>& columns) const;
  /// By its name, in any letter case if need be, or else by its number from 0.
  std::optional<size_t> find(std::string_view name) const;
  const Cells& operator[](size_t column) const { return columns_[column]; }
  void release(size_t column) { columns_[column].clear(); }

  int64_t line_of(int64_t row) const;
  [[noreturn]] void refuse(int64_t row, size_t column, std::string_view cause) const;

  /// What the file's dialect says of its numbers.
  char separator = ',';
  /// Unknown if no column shows its decimal mark, or if two disagree.
  std::optional<bool> decimal_comma;
  std::vector<std::string> leading_comments;
  /// What was passed over.
  std::vector<std::string> notes;

 private:
  void set_header(std::vector<std::string> header);

  std::string file_;
  std::vector<std::string> header_, names_;
  std::unordered_map<std::string, size_t> by_name_, by_folded_name_;
  std::vector<Cells> columns_;
  int64_t rows_ = 0;
  /// Each row that does not stand just below the one before it, with its line.
  std::vector<std::pair<int64_t, int64_t>> jumps_;
};

}  // namespace gnn::detail
