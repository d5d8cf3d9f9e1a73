#include "tests/emulator/driver.h"

#include <algorithm>
#include <utility>

#include "gnn/internal/backend/gpu_runtime.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace emulator {
namespace {

/// Above the handles that CUDA gives a meaning of its own.
constexpr uintptr_t kFirstHandle = 0x100;

std::recursive_mutex& driver_mutex() {
  static auto* mutex = new std::recursive_mutex;  // never destroyed: static tensors may outlive it
  return *mutex;
}

#ifdef __SANITIZE_ADDRESS__
// Kernels run later and in another process, so ASan must learn of a block's use there and in order.
void mark_for_asan(void* memory, size_t bytes, bool is_usable, void* handle) {
  const LockedDriver driver;
  const int device = Processor::owner_of(memory);
  const int previous = std::exchange(Driver::current_device, device);
  Stream* stream = handle == nullptr ? driver->stream(nullptr).get() : driver->find_stream(handle);
  Driver::current_device = previous;
  const auto mark = [=] {
    Processor::of(device).submit("ASan", [=] {
      (is_usable ? __asan_unpoison_memory_region : __asan_poison_memory_region)(memory, bytes);
    });
  };
  if (stream == nullptr) return;
  stream->capture || stream->queue.empty() ? mark() : driver->enqueue(*stream, {mark});
}

[[gnu::constructor]] void follow_the_allocator() { gnn::detail::mark_gpu_memory = mark_for_asan; }
#endif

}  // namespace

void Stream::run_until(uint64_t position) {
  while (finished < position) {
    require(!queue.front().is_stuck(), "this wait would never end");
    const Operation next = std::move(queue.front());
    queue.pop_front();
    ++finished;
    next.run();
  }
}

int Driver::context() {
  gpus[current_device].has_context = true;
  return current_device;
}

void* Driver::create_stream() {
  streams_.push_back(std::make_shared<Stream>(Stream{context()}));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a number, so that no handle is handed out twice
  return reinterpret_cast<void*>(kFirstHandle + streams_.size() - 1);
}

Stream* Driver::find_stream(void* handle) {
  const uintptr_t index = reinterpret_cast<uintptr_t>(handle) - kFirstHandle;
  return index < streams_.size() && !streams_[index]->is_destroyed ? streams_[index].get()
                                                                   : nullptr;
}

const std::shared_ptr<Stream>& Driver::stream(void* handle) {
  if (handle == nullptr) return streams_[context()];
  require(find_stream(handle) != nullptr, "the stream is destroyed, or never was one");
  return streams_[reinterpret_cast<uintptr_t>(handle) - kFirstHandle];
}

void Driver::enqueue(Stream& stream, Operation operation) {
  if (stream.capture) return stream.capture->operations.push_back(std::move(operation));
  if (log && operation.launch) log->launches.push_back(*operation.launch);
  stream.queue.push_back(std::move(operation));
}

void Driver::wait_for(Stream& stream, uint64_t position) {
  if (log) ++log->waits;
  stream.run_until(position);
  Processor::finish();
}

void Driver::wait_for_device() {
  if (log) ++log->waits;
  // The newest first, since code that forgets to order two streams expects the opposite.
  for (auto stream = streams_.rbegin(); stream != streams_.rend(); ++stream) {
    if ((*stream)->device != context()) continue;
    require(!(*stream)->capture, "the device cannot be waited for during a capture");
    (*stream)->run_until((*stream)->end());
  }
  Processor::finish();
}

bool Driver::is_capturing() const {
  return std::ranges::any_of(streams_, [](const auto& one) { return one->capture.has_value(); });
}

void Driver::require_no_strict_capture() const {
  for (const auto& one : streams_) {
    require(!one->capture || one->capture->is_relaxed,
            "allocating and waiting are forbidden during a capture that is not relaxed");
  }
}

LockedDriver::LockedDriver() : lock_(driver_mutex()) {}

Driver* LockedDriver::operator->() const {
  static auto* driver = new Driver;
  return driver;
}

void require_on_device(const void* address, size_t bytes, const char* rule) {
  const LockedDriver driver;
  require(Processor::of(driver->context()).holds(address, bytes), rule);
}

void enqueue(void* handle, const Task& task, const void* closure) {
  const LockedDriver driver;
  const int device = driver->context();
  Stream& stream = *driver->stream(handle);
  require(stream.device == device, "a launch needs a stream of the current device");
  if (task.kernel != nullptr) {
    const dim3 grid = task.grid;
    require(grid.x >= 1 && grid.x < (1U << 31) && grid.y >= 1 && grid.y <= 65535,
            "the grid is outside CUDA's limits");
    require(task.block_threads % 32 == 0 && task.block_threads - 1 < 1024,
            "a block must be whole warps, and at most 1,024 threads");
  }
  const auto* first = static_cast<const char*>(closure);
  driver->enqueue(stream, {[=, bytes = std::vector(first, first + task.closure_bytes)] {
                             Processor::of(device).submit(task, bytes.data());
                           },
                           task});
}

}  // namespace emulator
