#include "gnn/internal/core/derived_cache.h"

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/backend/gpu_runtime.h"
#include "gnn/src/core/deferred.h"

namespace gnn::detail {

DerivedCache::Value DerivedCache::find(const std::string& key, Device device,
                                       uint64_t stamp) const {
  std::unique_lock lock(mutex_);
  const auto entry = entries_.find(key);
  if (entry == entries_.end() || entry->second.stamp != stamp) return nullptr;
  return readable(entry->second, device, lock);
}

DerivedCache::Value DerivedCache::insert(const std::string& key, Device device, uint64_t stamp,
                                         const Value& made) const {
  DeferredKernel::run_waiting();  // a reader waits only for what is queued
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[key];
  if (!entry.value || entry.stamp != stamp) {
    entry = {made, stamp};
    if (device.is_cuda()) entry.pending_on = current_stream();
  }
  return readable(entry, device, lock);
}

DerivedCache::Value DerivedCache::readable(Entry& entry, Device device,
                                           std::unique_lock<std::mutex>& lock) {
  Value value = entry.value;
  // A capture cannot wait. The eager run that comes before it has done so.
  if (!entry.pending_on || *entry.pending_on == current_stream() || is_capturing()) return value;
  lock.unlock();
  {
    // For the whole device, since the maker's stream may be gone.
    const std::unique_lock no_capture(capture_mutex());
    const DeviceScope scope(device);
    gpu_runtime().synchronize_device();
  }
  lock.lock();
  if (entry.value == value) entry.pending_on.reset();
  return value;
}

}  // namespace gnn::detail
