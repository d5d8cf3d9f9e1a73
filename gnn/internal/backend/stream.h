#pragma once

namespace gnn::detail {

/// Where the calling thread's GPU work goes.
struct StreamState {
  void* stream = nullptr;  ///< a cudaStream_t; null is CUDA's default stream
  bool capturing = false;  ///< work is recorded into a graph, not run
};

StreamState& stream_state();
inline void* current_stream() { return stream_state().stream; }
inline bool is_capturing() { return stream_state().capturing; }

/// Refuses, during a capture, work that a replay would not repeat.
void require_eager(const char* work);

}  // namespace gnn::detail
