#pragma once

#include <gnn/core/runtime.h>

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "gnn/internal/backend/stream.h"

namespace gnn::detail {

/// Forms derived from a graph or an index, each made on first use. Safe to share between threads.
/// The stream that makes a form does not wait for it; the first reader on another stream does.
class DerivedCache {
 public:
  /// `make` returns a T on `device`. It runs again if `stamp` differs from the stored one's.
  template <class T, class Make>
  std::shared_ptr<const T> get(const std::string& key, Device device, const Make& make,
                               uint64_t stamp = 0) const {
    if (auto found = find(key, device, stamp)) return std::static_pointer_cast<const T>(found);
    require_eager("preparing a new graph, index or mask");
    // Made outside the lock, because `make` may ask for other entries.
    const std::shared_ptr<const T> made(new T(make()));
    return std::static_pointer_cast<const T>(insert(key, device, stamp, made));
  }

 private:
  using Value = std::shared_ptr<const void>;

  struct Entry {
    Value value;
    uint64_t stamp = 0;
    /// The stream whose kernels may still be writing the value.
    std::optional<void*> pending_on = {};
  };

  Value find(const std::string& key, Device device, uint64_t stamp) const;
  /// Gives the stored value, which is another thread's if that one came first.
  Value insert(const std::string& key, Device device, uint64_t stamp, const Value& made) const;
  /// The entry's value, once the current stream may read it.
  static Value readable(Entry& entry, Device device, std::unique_lock<std::mutex>& lock);

  mutable std::mutex mutex_;
  mutable std::map<std::string, Entry> entries_;
};

}  // namespace gnn::detail
