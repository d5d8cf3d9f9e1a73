#pragma once

#include <gnn/core/runtime.h>

#include <optional>

namespace gnn::pipeline {

/// Applies ComputeOptions::threads for a scope, so that the caller's thread keeps its own count.
class ThreadCountGuard {
 public:
  explicit ThreadCountGuard(std::optional<int> count) : previous_(num_threads()) {
    set_num_threads(count.value_or(previous_));
  }
  ~ThreadCountGuard() { set_num_threads(previous_); }
  ThreadCountGuard(const ThreadCountGuard&) = delete;
  ThreadCountGuard& operator=(const ThreadCountGuard&) = delete;

 private:
  int previous_;
};

}  // namespace gnn::pipeline
