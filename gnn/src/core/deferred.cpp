#include "gnn/src/core/deferred.h"

#include <gnn/core/guards.h>

#include "gnn/src/backend/dispatch.h"
#include "gnn/src/backend/gpu_runtime.h"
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
/// The GPU of the last kernel that was held back under the present guards.
thread_local std::optional<Device> held_back_on;

}  // namespace

DeferredKernel::DeferredKernel(const Tensor& result)
    : result_(result.detach()), stream_(stream_state()) {}

void DeferredKernel::submit(const std::shared_ptr<DeferredKernel>& kernel, bool may_wait) {
  run_waiting();
  if (!may_wait || guarded_stream != current_stream()) return kernel->run();
  if (active_profiler != nullptr) kernel->open_paths = active_profiler->open_paths();
  std::shared_ptr<DeferredKernel>& producer = storage_of(kernel->result_).producer;
  if (producer) producer->run_once();  // its failure must not be forgotten
  producer = kernel;
  if (kernel->result_.device().is_cuda()) held_back_on = kernel->result_.device();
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

void DeferredKernel::order_before(void* stream) {
  if (!held_back_on || stream == current_stream()) return;
  run_waiting();
  const DeviceScope scope(*held_back_on);
  gpu_runtime().order_streams(current_stream(), stream);
}

void DeferredKernel::run_once() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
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
  try {
    has_left_path ? active_profiler->run_under(path, [&] { run(); }) : run();
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
  // The caller may have ordered the two streams when the kernel seemed to be queued already.
  if (callers.stream != stream_.stream) synchronize(result_.device());
}

}  // namespace detail

using namespace detail;

EpilogueGuard::EpilogueGuard() : outer_stream_(std::exchange(guarded_stream, current_stream())) {}

EpilogueGuard::~EpilogueGuard() noexcept(false) {
  if (std::exchange(guarded_stream, outer_stream_) == outer_stream_) return;
  if (!outer_stream_) held_back_on.reset();
  try {
    DeferredKernel::run_waiting();
  } catch (...) {
    if (std::uncaught_exceptions() == 0) throw;
  }
}

}  // namespace gnn
