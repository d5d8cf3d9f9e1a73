#pragma once

#include <gnn/layers/aggregation.h>

#include "gnn/internal/backend/profiling.h"
#include "layers/src/message/message_node.h"

namespace gnn::detail {

bool fusion_enabled();

/// Call when node features are about to be stored for each edge.
void note_gather();
uint64_t gather_count();

/// Watches one propagate for explain(), and for a profile.
class PathNote {
 public:
  /// `gathers_before` is from before the message was built.
  explicit PathNote(uint64_t gathers_before) : gathers_before_(gathers_before) {}
  void finish(const MessageNode& message, const Aggregation& aggr);
  void finish(const std::string& line);

 private:
  uint64_t gathers_before_;
  ProfilePath profile_;
};

}  // namespace gnn::detail
