#include "io/internal/table/lines.h"

#include <algorithm>

#include "gnn/internal/base/check.h"

namespace gnn::detail {

bool Lines::fill() {
  if (unread_.empty()) {
    unread_ = {buffer_.data(), input_->read_up_to(buffer_.data(), buffer_.size())};
  }
  return !unread_.empty();
}

bool Lines::next(std::string& line) {
  if (!fill()) return false;
  line.clear();
  ++number_;
  while (fill()) {
    const auto* end =
        std::ranges::find_if(unread_, [](char c) { return c == '\n' || c == '\r' || c == '\0'; });
    line.append(unread_.begin(), end);
    GNN_CHECK(line.size() <= kMaxLineBytes, file(), "line {} is past the limit of {} bytes",
              number_, kMaxLineBytes);
    unread_ = {end, unread_.end()};
    if (unread_.empty()) continue;
    const char ending = unread_.front();
    GNN_CHECK(ending != '\0', file(),
              "line {} has a zero byte, so this is no text, or UTF-16 with no byte-order mark, "
              "which needs --encoding utf-16le",
              number_);
    unread_.remove_prefix(1);
    if (ending == '\r' && fill() && unread_.front() == '\n') unread_.remove_prefix(1);
    break;
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  return true;
}

}  // namespace gnn::detail
