#include "gnn/src/core/deferred.h"

#include <gnn/core/guards.h>

#include "gnn/src/core/profiler.h"
#include "gnn/src/core/tensor_impl.h"

namespace gnn {
namespace detail {
namespace {

/// The stream of the innermost EpilogueGuard, if there is one.
thread_local std::optional<void*> guarded_stream;
/// Every use of a tensor tests it, and a plain pointer needs no initialisation.
thread_local DeferredKernel* waiting_kernel = nullptr;
thread_local std::shared_ptr<DeferredKernel> waiting_owner;

}  // namespace

DeferredKernel::DeferredKernel(const Tensor& result)
    : result_(result.detach()), stream_(stream_state()) {}

void DeferredKernel::submit(const std::shared_ptr<DeferredKernel>& kernel, bool may_wait) {
  run_waiting();
  if (!may_wait || guarded_stream != current_stream()) return kernel->run();
  if (active_profiler != nullptr) kernel->open_paths = active_profiler->open_paths();
  storage_of(kernel->result_).producer = kernel;
  waiting_owner = kernel;
  waiting_kernel = kernel.get();
}

DeferredKernel* DeferredKernel::waiting() {
  return waiting_kernel != nullptr && !waiting_kernel->has_run() ? waiting_kernel : nullptr;
}

void DeferredKernel::run_waiting() {
  if (waiting_kernel == nullptr) return;
  waiting_kernel = nullptr;
  std::exchange(waiting_owner, nullptr)->run_once();
}

void DeferredKernel::run_once() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(has_started_, true)) return;
  const StreamState callers = std::exchange(stream_state(), stream_);
  const auto finish = [callers](DeferredKernel* self) {
    stream_state() = callers;
    self->result_ = {};
    self->has_run_ = true;
  };
  const std::unique_ptr<DeferredKernel, decltype(finish)> scope(this, finish);
  const bool has_left_path =
      active_profiler != nullptr && (!path.empty() || open_paths != active_profiler->open_paths());
  has_left_path ? active_profiler->run_under(path, [&] { run(); }) : run();
  // The caller may have ordered the two streams when the kernel seemed to be queued already.
  if (callers.stream != stream_.stream) synchronize(result_.device());
}

}  // namespace detail

using namespace detail;

EpilogueGuard::EpilogueGuard() : outer_stream_(std::exchange(guarded_stream, current_stream())) {}

EpilogueGuard::~EpilogueGuard() noexcept(false) {
  if (std::exchange(guarded_stream, outer_stream_) == outer_stream_) return;
  try {
    DeferredKernel::run_waiting();
  } catch (...) {
    if (std::uncaught_exceptions() == 0) throw;
  }
}

}  // namespace gnn
