#pragma once

#include <dlpack/dlpack.h>

namespace gnn::detail {

/// The layout of DLManagedTensorVersioned, which the dlpack.h of Debian 12 is too old to have.
struct VersionedDlpack {
  static constexpr uint64_t kReadOnly = 1, kIsCopied = 2;

  uint32_t major = 1, minor = 0;
  void* manager_ctx = nullptr;
  void (*deleter)(VersionedDlpack* self) = nullptr;
  uint64_t flags = 0;
  DLTensor dl_tensor = {.device = {kDLCPU, 0}};
};

}  // namespace gnn::detail
