#include "gnn/internal/backend/dispatch.h"

#include "gnn/internal/backend/gpu_runtime.h"
#include "gnn/internal/base/check.h"

namespace gnn::detail {

#if !GNN_WITH_CUDA
GpuRuntime& gpu_runtime() {
  fail("cuda", "this build has no CUDA; put nvcc on the PATH and build again, or use the CPU");
}
#endif

DeviceScope::DeviceScope(Device device) {
  if (!device.is_cuda()) return;
  const int previous = gpu_runtime().exchange_device(device.index());
  if (previous != device.index()) previous_ = previous;
  if (current_stream() == nullptr || is_capturing()) return;
  // All GPU work passes here, and the program may begin its capture within a StreamGuard.
  try {
    GNN_CHECK(!gpu_runtime().is_being_captured(current_stream()), "StreamGuard",
              "the stream is being captured, and a replay would use memory that gnn has reused by "
              "then; end the capture first, or let gnn capture its own work, as StaticStep does");
  } catch (...) {
    if (previous_ >= 0) gpu_runtime().restore_device(previous_);
    throw;
  }
}

DeviceScope::~DeviceScope() {
  if (previous_ >= 0) gpu_runtime().restore_device(previous_);
}

}  // namespace gnn::detail
