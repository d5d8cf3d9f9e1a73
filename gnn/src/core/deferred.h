#pragma once

// Under an EpilogueGuard, a thread may hold back its latest kernel, so that the ops that follow can
// join it. It runs as soon as the thread touches any tensor's memory, or another thread reads
// its result or changes one of its inputs.

#include <gnn/core/tensor.h>

#include <atomic>
#include <exception>
#include <mutex>
#include <string>

#include "gnn/internal/backend/stream.h"

namespace gnn::detail {

class Storage;

class DeferredKernel {
 public:
  using Inputs = std::initializer_list<Tensor>;

  /// Nobody else may see `result` yet.
  explicit DeferredKernel(const Tensor& result);
  virtual ~DeferredKernel() = default;

  /// Holds the kernel back if a guard allows it, and else runs it. `inputs` are what it reads that
  /// a user could change; they may be undefined.
  static void submit(const std::shared_ptr<DeferredKernel>& kernel, Inputs inputs);
  /// The kernel that this thread holds back, or null.
  static DeferredKernel* waiting();
  /// Keeps other threads from running that kernel, for as long as the result is held.
  static std::unique_lock<std::recursive_mutex> lock_waiting();
  /// Tells that it reads these too, which may make it run.
  static void add_inputs(Inputs inputs);
  /// Runs the kernels of all threads that read memory which is about to change.
  static void run_readers_of(const Storage& storage);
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
