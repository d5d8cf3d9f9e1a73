#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "io/internal/table/fields.h"
#include "io/internal/table/lines.h"

namespace gnn::detail {

/// A field takes 32 times the memory of its separator.
inline constexpr size_t kMaxFields = size_t{1} << 20;

struct Row {
  int64_t line = 0;
  std::vector<std::string> fields;
  /// It starts like a comment, but with no space after the mark: "#tokyo,ann".
  bool is_marked = false;
};

/// The rows of a text whose fields are separated by tabs, semicolons, commas, bars or runs of
/// blanks: its first lines tell which. Blank lines and comments (#, % and //) are left out.
/// A quote counts only around a whole field, and else is a letter.
class Rows {
 public:
  explicit Rows(Lines lines, bool gives_marked_rows = false);

  const std::string& file() const { return lines_.file(); }
  /// False at the end.
  bool next(Row& row);
  /// A space stands for runs of blanks.
  char separator() const { return separator_; }
  /// Where semicolons separate the fields, commas may stand for decimal points.
  bool has_decimal_comma() const { return separator_ == ';'; }
  /// Those above the first row, where some formats declare what they hold.
  const std::vector<std::string>& leading_comments() const { return leading_comments_; }
  /// A comment just above the first row, as fields: NumPy writes its header so.
  const Row& commented_row() const { return commented_row_; }
  /// The first comment among the rows that has a separator, such as "# a,b"; 0 if there is none.
  int64_t doubtful_comment() const { return doubtful_comment_; }
  /// The first line whose quote runs over lines that look like rows; 0 if there is none.
  int64_t doubtful_quote() const { return doubtful_quote_; }

  /// These throw unless the field is a finite float32, or a whole number in [least, most].
  double number(const Row& row, size_t column) const;
  int64_t integer(const Row& row, size_t column, int64_t least = INT64_MIN,
                  int64_t most = INT64_MAX) const;
  void require_fields(const Row& row, size_t count) const;
  [[noreturn]] void refuse(int64_t line, std::string_view cause) const;

 private:
  bool next_line(int64_t& number);
  const std::string* line_ahead(size_t distance);
  void read_leading_comments();
  void split(Row& row);
  bool read_quoted(const Row& row, size_t& at, std::string& field);
  void cut_trailing_comment(Row& row) const;
  bool is_padding(char letter) const {
    return letter == ' ' || (letter == '\t' && separator_ != '\t');
  }

  Lines lines_;
  bool gives_marked_rows_;
  std::deque<std::pair<int64_t, std::string>> looked_at_;
  char separator_;
  std::vector<std::string> leading_comments_;
  Row commented_row_;
  std::string text_;
  bool has_given_row_ = false;
  int64_t doubtful_comment_ = 0, doubtful_quote_ = 0;
};

}  // namespace gnn::detail
