#include "gnn/src/backend/dispatch.h"

#include "gnn/src/backend/gpu_runtime.h"
#include "gnn/src/base/check.h"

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
}

DeviceScope::~DeviceScope() {
  try {
    if (previous_ >= 0) gpu_runtime().exchange_device(previous_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // Only a broken context fails here, and the next call reports it.
  }
}

}  // namespace gnn::detail
