#include <gnn/base/device.h>

#include "gnn/internal/base/check.h"

namespace gnn {

Device Device::cuda(int index) {
  GNN_CHECK(index >= 0, "Device::cuda", "GPUs are numbered from 0, got {}", index);
  Device device;
  device.index_ = index;
  return device;
}

std::string to_string(Device device) {
  return device.is_cuda() ? fmt::format("cuda:{}", device.index()) : "cpu";
}

}  // namespace gnn
