#include "gnn/internal/core/storage.h"

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/backend/gpu_runtime.h"
#include "gnn/internal/backend/stream.h"
#include "gnn/src/core/deferred.h"

namespace gnn::detail {

Storage::Storage(size_t bytes, Device device)
    : device_(device), block_(Allocator::of(device).allocate(bytes)) {}

Storage::Storage(void* memory, Device device, std::shared_ptr<void> owner)
    : exposed(true), device_(device), block_{.memory = memory}, owner_(std::move(owner)) {
  require_present(device);
}

Storage::~Storage() {
  block_.used_on_other_streams = used_on_other_streams_;
  Allocator::of(device_).deallocate(block_);
}

void* Storage::use() {
  DeferredKernel::run_waiting();
  if (producer && !producer->has_succeeded()) std::shared_ptr(producer)->run_once();
  if (device_.is_cuda() && block_.stream != current_stream()) {
    if (CaptureLog* log = capture_log()) {
      log->inputs.emplace(this, shared_from_this());
    } else {
      used_on_other_streams_ = true;
      if (may_be_uploading_) {
        const DeviceScope scope(device_);
        gpu_runtime().finish_uploads();
        may_be_uploading_ = false;
      }
    }
  }
  return block_.memory;
}

void Storage::upload(const void* from) {
  const DeviceScope scope(device_);
  gpu_runtime().upload(block_.memory, from, block_.bytes, block_.stream);
  may_be_uploading_ = true;
}

CaptureLog*& capture_log() {
  thread_local CaptureLog* log = nullptr;
  return log;
}

}  // namespace gnn::detail
