#include "datasets/src/xyz/comment_line.h"

#include <algorithm>
#include <cstdint>

namespace gnn::detail {
namespace {

bool is_xyz_blank(char c) { return c == ' ' || c == '\t' || c == '\v' || c == '\f'; }

class CommentScanner {
 public:
  explicit CommentScanner(std::string_view line) : rest_(line) {}

  CommentLine parse() {
    for (skip_blanks(); !rest_.empty() && parsed_.pairs.size() <= kMaxCommentKeys; skip_blanks()) {
      std::string key = take_word(true);
      skip_blanks();
      parsed_.pairs.emplace_back(std::move(key), rest_.starts_with('=') ? take_value() : "T");
    }
    return std::move(parsed_);
  }

 private:
  bool skip_blanks() {
    const size_t before = rest_.size();
    while (!rest_.empty() && is_xyz_blank(rest_.front())) rest_.remove_prefix(1);
    return rest_.size() < before;
  }

  char take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  std::string take_value() {
    take();
    if (!skip_blanks()) return take_word(false);
    // "a = 1" has a value. "a= b=1" is how ASE writes an empty one.
    const std::string_view start = rest_;
    std::string word = take_word(true);
    if (!rest_.starts_with('=')) return word;
    rest_ = start;
    return "";
  }

  std::string take_word(bool ends_at_equals) {
    std::string word;
    while (!rest_.empty() && !is_xyz_blank(rest_.front()) &&
           (!ends_at_equals || rest_.front() != '=')) {
      const char c = take();
      if (c == '"' || c == '\'' || c == '{' || c == '[') {
        take_enclosed(c, word);
      } else {
        word += c == '\\' && !rest_.empty() ? take() : c;
      }
    }
    return word;
  }

  /// The rows of a matrix in square brackets run together.
  void take_enclosed(char opening, std::string& word) {
    const char closing = opening == '{' ? '}' : opening == '[' ? ']' : opening;
    for (int64_t depth = 1; !rest_.empty();) {
      const char c = take();
      if (c == closing) {
        if (--depth == 0) return;
      } else if (c == '[' && opening == '[') {
        ++depth;
      } else {
        word += c == '\\' && !rest_.empty() ? take() : c;
      }
    }
    parsed_.left_open = opening;
  }

  std::string_view rest_;
  CommentLine parsed_;
};

}  // namespace

CommentLine parse_comment_line(std::string_view line) { return CommentScanner(line).parse(); }

std::string quoted_for_comment(std::string_view text) {
  // After "", ASE would take the next pair for the value.
  if (text.empty()) return "\" \"";
  const auto is_plain = [](unsigned char c) {
    return c > ' ' && c <= '~' &&
           std::string_view("\"'{}[]=\\").find(static_cast<char>(c)) == std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

void split_words(std::string_view text, std::vector<std::string_view>& words, bool at_commas) {
  words.clear();
  const char* start = text.data();
  for (const char *at = start, *end = start + text.size();; ++at) {
    if (at < end && !is_xyz_blank(*at) && (!at_commas || *at != ',')) continue;
    if (at > start) words.emplace_back(start, at - start);
    if (at == end) return;
    start = at + 1;
  }
}

}  // namespace gnn::detail
