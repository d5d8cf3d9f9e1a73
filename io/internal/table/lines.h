#pragma once

#include "io/internal/table/unicode.h"

namespace gnn::detail {

inline constexpr size_t kMaxLineBytes = size_t{1} << 24;

/// The lines of a text in UTF-8, whatever ends them, and without a byte-order mark.
class Lines {
 public:
  explicit Lines(InputPtr input, const std::string& encoding = {})
      : input_(as_utf8(std::move(input), encoding)) {}

  const std::string& file() const { return input_->name(); }
  /// False at the end.
  bool next(std::string& line);
  /// Of the last line given, from 1.
  int64_t number() const { return number_; }

 private:
  bool fill();

  InputPtr input_;
  std::string buffer_ = std::string(size_t{1} << 16, '\0');
  std::string_view unread_;
  int64_t number_ = 0;
};

}  // namespace gnn::detail
