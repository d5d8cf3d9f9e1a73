#pragma once

#include <functional>

#include "io/internal/table/rows.h"

namespace gnn::detail {

/// Rows of one width, below any title and header. Rows of empty fields are left out. A line such as
/// "#tokyo,ann" is a row if it fits among the others, and else a comment.
class Table {
 public:
  /// Whether a row's words alone show it to be the header.
  using NamesColumns = std::function<bool(const std::vector<std::string>& fields)>;

  struct Options {
    /// If not given: a row is the header if `names_columns`, or if it has words above numbers.
    std::optional<bool> has_header;
    NamesColumns names_columns;
    /// Whether a word above the first column's numbers is enough.
    bool first_column_decides = false;
    /// Tidies each row before anything else sees it.
    std::function<void(Row&)> tidy = {};
  };

  Table(Lines lines, Options options);

  const Rows& rows() const { return rows_; }
  const std::string& file() const { return rows_.file(); }
  size_t width() const { return width_; }
  /// Empty if there is no header.
  const std::vector<std::string>& header() const { return header_; }
  /// Whether most of the column's first values are numbers.
  bool is_numeric(size_t column) const { return is_numeric_[column]; }
  /// The last line that was passed over as a title; 0 if none was.
  int64_t title_line() const { return title_line_; }
  /// The first line that was passed over as a comment and may be a row; 0 if none was.
  int64_t doubtful_comment() const;

  /// False at the end. Throws if the row has another width.
  bool next(Row& row);

 private:
  bool read(Row& row);
  void sort_out_comments();
  bool is_comment(const Row& row);
  void measure();
  void find_header();
  bool is_number(const std::string& text) const;
  bool is_header(const Row& row) const;
  bool is_title(const Row& row) const;
  bool is_data(const Row& row) const;

  Rows rows_;
  Options options_;
  std::deque<Row> head_;
  size_t width_ = 0;
  std::vector<bool> is_numeric_;
  std::vector<std::string> header_;
  int64_t title_line_ = 0, doubtful_comment_ = 0;
  bool starts_with_number_ = false, has_words_above_ = false;
};

}  // namespace gnn::detail
