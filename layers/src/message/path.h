#pragma once

#include <gnn/layers/aggregation.h>

#include "gnn/internal/backend/profiling.h"
#include "layers/internal/row_messages.h"
#include "layers/src/message/message_node.h"

namespace gnn::detail {

/// Call when features are about to be stored for each edge. `reason` is what they are stored for.
void note_gather(const char* reason);
inline constexpr const char* kWideLinear = "a Linear of over 65,536 weights";

/// Watches one propagate for explain(), and for a profile. It starts before the message is built.
class PathNote {
 public:
  PathNote();
  ~PathNote();
  PathNote(const PathNote&) = delete;
  PathNote& operator=(const PathNote&) = delete;

  bool is_read() const;
  /// Call it once the message is built. A profile gives the kernels from here on the line as their
  /// path.
  void start() { profile_.emplace(); }
  /// `ending` says what is made of the messages.
  void finish(const std::vector<MessageNode>& messages, const std::string& ending);
  void finish(const std::string& line);

 private:
  friend void note_gather(const char* reason);

  PathNote* outer_;
  std::vector<std::string_view> reasons_;
  std::optional<ProfilePath> profile_;
};

}  // namespace gnn::detail
