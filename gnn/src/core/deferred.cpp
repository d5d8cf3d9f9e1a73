#include "gnn/src/core/deferred.h"

#include <gnn/core/guards.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/backend/gpu_runtime.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/src/core/profiler.h"

namespace gnn {
namespace detail {
namespace {

/// The stream of the innermost EpilogueGuard, if there is one.
thread_local std::optional<void*> guarded_stream;
/// Every use of a tensor tests it, and a plain pointer needs no initialisation.
thread_local DeferredKernel* waiting_kernel = nullptr;
/// The GPU of the last kernel that was held back under the present guards.
thread_local std::optional<Device> held_back_on;

/// A thread's latest kernel that was held back, where other threads can find it.
struct LatestKernel {
  std::mutex mutex;
  std::shared_ptr<DeferredKernel> kernel;
  std::vector<const Storage*> inputs;

  struct OfAllThreads {
    std::mutex mutex;
    std::vector<LatestKernel*> each;
  };
  static OfAllThreads& all() {
    static auto* threads = new OfAllThreads;  // never destroyed: threads may outlive it
    return *threads;
  }
  static LatestKernel& own() {
    thread_local LatestKernel latest;
    return latest;
  }

  LatestKernel() {
    const std::lock_guard lock(all().mutex);
    all().each.push_back(this);
  }
  ~LatestKernel() {
    const std::lock_guard lock(all().mutex);
    std::erase(all().each, this);
  }
};

/// A user who holds a pointer to an input may write through it before a waiting kernel has run.
bool is_any_exposed(DeferredKernel::Inputs inputs) {
  return std::ranges::any_of(
      inputs, [](const Tensor& input) { return input.defined() && storage_of(input).exposed; });
}

}  // namespace

DeferredKernel::DeferredKernel(const Tensor& result)
    : result_(result.detach()), stream_(stream_state()) {}

void DeferredKernel::submit(const std::shared_ptr<DeferredKernel>& kernel, Inputs inputs) {
  run_waiting();
  if (is_any_exposed(inputs) || guarded_stream != current_stream()) return kernel->run();
  if (active_profiler != nullptr) kernel->open_paths = active_profiler->open_paths();
  std::shared_ptr<DeferredKernel>& producer = storage_of(kernel->result_).producer;
  if (producer) producer->run_once();  // its failure must not be forgotten
  producer = kernel;
  if (kernel->result_.device().is_cuda()) held_back_on = kernel->result_.device();
  {
    LatestKernel& latest = LatestKernel::own();
    const std::lock_guard lock(latest.mutex);
    latest.kernel = kernel;
    latest.inputs.clear();
  }
  waiting_kernel = kernel.get();
  add_inputs(inputs);
}

void DeferredKernel::add_inputs(Inputs inputs) {
  if (is_any_exposed(inputs)) return run_waiting();
  LatestKernel& latest = LatestKernel::own();
  const std::lock_guard lock(latest.mutex);
  for (const Tensor& input : inputs) {
    if (input.defined()) latest.inputs.push_back(&storage_of(input));
  }
}

void DeferredKernel::run_readers_of(const Storage& storage) {
  run_waiting();
  std::vector<std::shared_ptr<DeferredKernel>> readers;
  {
    const std::lock_guard lock(LatestKernel::all().mutex);
    for (LatestKernel* latest : LatestKernel::all().each) {
      const std::lock_guard its_lock(latest->mutex);
      const bool waits =
          latest->kernel && !latest->kernel->has_run() && !latest->kernel->stream_.capturing;
      if (waits && std::ranges::count(latest->inputs, &storage) > 0)
        readers.push_back(latest->kernel);
    }
  }
  for (const auto& reader : readers) reader->run_once();
}

std::unique_lock<std::recursive_mutex> DeferredKernel::lock_waiting() {
  if (waiting_kernel == nullptr) return {};
  return std::unique_lock(waiting_kernel->mutex_);
}

DeferredKernel* DeferredKernel::waiting() {
  return waiting_kernel != nullptr && !waiting_kernel->has_run() ? waiting_kernel : nullptr;
}

void DeferredKernel::run_waiting() {
  if (waiting_kernel == nullptr) return;
  waiting_kernel = nullptr;
  std::shared_ptr(LatestKernel::own().kernel)->run_once();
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
    self->has_run_ = true;  // first, for is_sole_owner
    self->result_ = {};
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
