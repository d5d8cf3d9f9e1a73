#pragma once

#include <cstddef>
#include <shared_mutex>
#include <string>

namespace gnn::detail {

using StreamHandle = void*;
using GraphHandle = void*;

/// Every call that the library makes into the CUDA runtime.
class GpuRuntime {
 public:
  virtual ~GpuRuntime() = default;

  virtual int device_count() = 0;
  virtual std::string why_no_device() = 0;
  virtual std::string device_name(int index) = 0;
  /// Empty if the current device can run this build's kernels.
  virtual std::string why_unusable() = 0;
  /// Makes `index` the thread's device, and returns the one that was.
  virtual int exchange_device(int index) = 0;
  /// Undoes that, unless nothing has used `index` yet: setting it would start a context there,
  /// which takes hundreds of megabytes.
  virtual void restore_device(int index) noexcept = 0;

  /// Null if there is no room.
  virtual void* allocate(size_t bytes) = 0;
  virtual void deallocate(void* memory) = 0;
  /// Copies in any direction and waits for the copy.
  virtual void copy(void* to, const void* from, size_t bytes, StreamHandle stream) = 0;
  /// From the host to the current device. Returns once `from` has been read, with the copy queued.
  virtual void upload(void* to, const void* from, size_t bytes, StreamHandle stream) = 0;
  /// Waits for the current device's uploads, on all streams.
  virtual void finish_uploads() = 0;
  /// From the current device to the host. Waits for the copy.
  virtual void download(void* to, const void* from, size_t bytes, StreamHandle stream) = 0;

  virtual StreamHandle create_stream() = 0;
  virtual void destroy_stream(StreamHandle stream) noexcept = 0;
  virtual void synchronize_stream(StreamHandle stream) = 0;
  virtual void synchronize_device() = 0;
  /// Makes later work on `then` wait for all that `first` holds now.
  virtual void order_streams(StreamHandle first, StreamHandle then) = 0;

  virtual bool is_being_captured(StreamHandle stream) = 0;
  virtual void begin_capture(StreamHandle stream) = 0;
  virtual GraphHandle end_capture(StreamHandle stream) = 0;
  virtual void abandon_capture(StreamHandle stream) noexcept = 0;
  virtual void launch_graph(GraphHandle graph, StreamHandle stream) = 0;
  virtual void destroy_graph(GraphHandle graph) noexcept = 0;

  /// NVTX's ranges, for NVIDIA's profilers.
  virtual void push_range(const char* name) noexcept = 0;
  virtual void pop_range() noexcept = 0;
};

/// Throws in a build without CUDA.
GpuRuntime& gpu_runtime();

/// A kernel that is compiled like all others, to ask CUDA about.
const void* probe_kernel();

/// Under ASan, the emulated device sets this to learn, in a stream's order, which bytes are in use.
inline void (*mark_gpu_memory)(void* memory, size_t bytes, bool is_usable, StreamHandle) = nullptr;

/// CUDA forbids a wait for the whole device while any thread captures. A capture shares this, and
/// such a wait holds it alone.
inline std::shared_mutex& capture_mutex() {
  static auto* mutex = new std::shared_mutex;  // never destroyed: static tensors may outlive it
  return *mutex;
}

}  // namespace gnn::detail
