#pragma once

#include <gnn/core/tensor.h>

#include <functional>

#include "gnn/internal/backend/philox.h"
#include "gnn/internal/core/storage.h"

namespace gnn::detail {

/// GPU work recorded once as a CUDA graph. It keeps all the memory that the work touches: its own
/// tensors in the pool of a private stream, and the others by holding them.
class CapturedGraph {
 public:
  /// Records `work` without running it. Throws if it does something that a replay would not repeat.
  CapturedGraph(Device device, const std::function<void()>& work);

  /// Runs the work on the current stream, with the random numbers that an eager run would draw.
  void replay();
  /// Whether an index or mask whose sorted form it uses has been changed in place.
  bool is_stale() const;

 private:
  Device device_;
  CaptureLog log_;
  Tensor random_state_;
  RandomKey random_state_holds_;
  std::shared_ptr<void> stream_;
  std::shared_ptr<void> graph_;
};

/// Null if `work` cannot be captured; it then says why, about "this `what`". Nothing has run in
/// that case, and if the work itself is at fault, an eager run throws too.
std::unique_ptr<CapturedGraph> try_capture(const char* what, Device device,
                                           const std::function<void()>& work);

}  // namespace gnn::detail
