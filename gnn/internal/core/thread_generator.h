#pragma once

#include "gnn/internal/backend/philox.h"

namespace gnn::detail {

/// For a scope, the calling thread draws from a generator of its own, and not from the process's.
class ThreadGeneratorGuard {
 public:
  explicit ThreadGeneratorGuard(uint64_t seed);
  ~ThreadGeneratorGuard();
  ThreadGeneratorGuard(const ThreadGeneratorGuard&) = delete;
  ThreadGeneratorGuard& operator=(const ThreadGeneratorGuard&) = delete;

 private:
  RandomKey next_;
  RandomKey* outer_;
};

}  // namespace gnn::detail
