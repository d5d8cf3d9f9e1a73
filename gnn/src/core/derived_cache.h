#pragma once

#include <gnn/core/runtime.h>

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "gnn/src/backend/stream.h"

namespace gnn::detail {

/// Forms derived from a graph or an index, each made on first use. Safe to share between threads.
class DerivedCache {
 public:
  /// `make` returns a T on `device`. It runs again if `stamp` differs from the stored one's.
  template <class T, class Make>
  std::shared_ptr<const T> get(const std::string& key, Device device, const Make& make,
                               uint64_t stamp = 0) const {
    if (auto found = find(key, stamp)) return std::static_pointer_cast<const T>(found);
    require_eager("preparing a new graph, index or mask");
    // Made outside the lock, because `make` may ask for other entries.
    const std::shared_ptr<const T> made(new T(make()));
    synchronize(device);  // other threads read it on their own streams
    const std::lock_guard lock(mutex_);
    Entry& entry = entries_[key];
    if (!entry.value || entry.stamp != stamp) entry = {made, stamp};
    return std::static_pointer_cast<const T>(entry.value);
  }

 private:
  struct Entry {
    std::shared_ptr<const void> value;
    uint64_t stamp = 0;
  };

  std::shared_ptr<const void> find(const std::string& key, uint64_t stamp) const {
    const std::lock_guard lock(mutex_);
    const auto entry = entries_.find(key);
    return entry != entries_.end() && entry->second.stamp == stamp ? entry->second.value : nullptr;
  }

  mutable std::mutex mutex_;
  mutable std::map<std::string, Entry> entries_;
};

}  // namespace gnn::detail
