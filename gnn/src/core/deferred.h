#pragma once

// Under an EpilogueGuard, a thread may hold back its latest kernel, so that the ops that follow can
// join it. It runs as soon as the thread touches any tensor's memory, or another thread its result.

#include <gnn/core/tensor.h>

#include <atomic>
#include <exception>
#include <mutex>
#include <string>

#include "gnn/src/backend/stream.h"

namespace gnn::detail {

class DeferredKernel {
 public:
  /// Nobody else may see `result` yet.
  explicit DeferredKernel(const Tensor& result);
  virtual ~DeferredKernel() = default;

  /// Holds the kernel back if `may_wait` and a guard allows it, and else runs it.
  static void submit(const std::shared_ptr<DeferredKernel>& kernel, bool may_wait);
  /// The kernel that this thread holds back, or null.
  static DeferredKernel* waiting();
  static void run_waiting();
  /// Makes `stream` wait for the kernels that this thread has held back. The caller may have
  /// ordered it after them when they only seemed to be queued.
  static void order_before(void* stream);

  /// Runs the kernel, unless that has been done. If it failed, every call throws.
  void run_once();
  bool has_run() const { return has_run_; }
  bool has_succeeded() const { return has_run_ && !failure_; }
  const Tensor& result() const { return result_; }

  /// For a profile: the path under which the op was called, and how many are open around it.
  std::string path;
  int open_paths = 0;

 private:
  /// Must let go of all tensors.
  virtual void run() = 0;

  Tensor result_;
  StreamState stream_;
  std::recursive_mutex mutex_;
  bool has_started_ = false;
  std::atomic<bool> has_run_ = false;
  std::exception_ptr failure_;
};

}  // namespace gnn::detail
