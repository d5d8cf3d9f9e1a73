#pragma once

// The second line of an extended XYZ frame: pairs of a key and a value.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gnn::detail {

inline constexpr size_t kMaxCommentKeys = 4096;

struct CommentLine {
  /// Without their quotes and escapes. A key that stands alone has the value "T". Parsing stops
  /// once there are more than kMaxCommentKeys.
  std::vector<std::pair<std::string, std::string>> pairs;
  /// A quote or bracket that is never closed.
  std::optional<char> left_open;
};

CommentLine parse_comment_line(std::string_view line);

/// A key or a value as it must be written, to be read back the same.
std::string quoted_for_comment(std::string_view text);

/// The words of a line, or with `at_commas` the items of a value.
void split_words(std::string_view text, std::vector<std::string_view>& words,
                 bool at_commas = false);

}  // namespace gnn::detail
