#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "io/src/fields.h"
#include "io/src/lines.h"

struct csv_parser;

namespace gnn::detail {

/// A field takes 32 times the memory of its separator.
inline constexpr size_t kMaxFields = size_t{1} << 20;

struct Row {
  int64_t line = 0;
  std::vector<std::string> fields;
};

/// The rows of a text whose fields are separated by tabs, semicolons, commas, bars or runs of
/// blanks: its first lines tell which. Blank lines and comments (#, % and //) are left out.
class Rows {
 public:
  explicit Rows(Lines lines);

  const std::string& file() const { return lines_.file(); }
  /// False at the end.
  bool next(Row& row);
  /// Where semicolons separate the fields, commas may stand for decimal points.
  bool has_decimal_comma() const { return separator_ == ';'; }
  /// A comment just above the first row, as fields: NumPy writes its header so.
  const Row& commented_row() const { return commented_row_; }
  /// The first comment that may be a row, such as "#a,b"; 0 if there is none.
  int64_t doubtful_comment() const { return doubtful_comment_; }

  /// These throw unless the field is a finite float32, or a whole number in [least, most].
  float number(const Row& row, size_t column) const;
  int64_t integer(const Row& row, size_t column, int64_t least = INT64_MIN,
                  int64_t most = INT64_MAX) const;
  void require_fields(const Row& row, size_t count) const;
  [[noreturn]] void refuse(int64_t line, std::string_view cause) const;

 private:
  bool next_line(std::string& text, int64_t& number);
  void read_commented_row();
  void parse(Row& row);

  Lines lines_;
  std::deque<std::pair<int64_t, std::string>> looked_at_;
  char separator_;
  std::shared_ptr<csv_parser> parser_;
  Row commented_row_;
  std::string text_;
  bool has_ended_row_ = false;
  int64_t doubtful_comment_ = 0;
};

}  // namespace gnn::detail
