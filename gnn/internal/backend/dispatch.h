#pragma once

// A kernel is a plain struct of arguments with run_cpu() and run_cuda(). run() picks one.

#include <gnn/base/device.h>

#include "gnn/internal/backend/profiling.h"
#include "gnn/internal/backend/stream.h"

namespace gnn::detail {

inline constexpr bool kCudaBuilt = GNN_WITH_CUDA;

/// Makes a GPU current for a scope, and then again the one that was, if anything has used that.
class DeviceScope {
 public:
  explicit DeviceScope(Device device);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int previous_ = -1;
};

template <class Kernel>
void launch_on(Device device, const Kernel& kernel) {
  if constexpr (kCudaBuilt) {
    if (device.is_cuda()) {
      const DeviceScope scope(device);
      kernel.run_cuda();
      return;
    }
  }
  require_eager("computing on the CPU");
  kernel.run_cpu();
}

template <class Kernel>
void run(Device device, const Kernel& kernel, Work work = {}) {
  if (active_profiler == nullptr) return launch_on(device, kernel);
  if (work.named_after == nullptr) work.named_after = &typeid(Kernel);
  run_profiled(device, work, [&] { launch_on(device, kernel); });
}

}  // namespace gnn::detail
