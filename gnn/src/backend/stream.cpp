#include "gnn/internal/backend/stream.h"

#include "gnn/internal/base/check.h"

namespace gnn::detail {

StreamState& stream_state() {
  thread_local StreamState state;
  return state;
}

void require_eager(const char* work) {
  GNN_CHECK(!is_capturing(), "capture", "{} cannot be part of a CUDA graph", work);
}

}  // namespace gnn::detail
