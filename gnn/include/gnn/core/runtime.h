#pragma once

#include <gnn/base/device.h>

#include <string>
#include <string_view>

namespace gnn {

/// The library's version, as "major.minor.patch".
std::string_view version();

/// The GPUs: 0 in a build without CUDA, and on a machine with no GPU or driver.
int cuda_device_count();

/// The first GPU, or in a ProcessGroup this rank's; the CPU if there is none. It is also the CPU,
/// with a line on stderr, if this build cannot run on that GPU.
Device default_device();

/// Reads "cpu", "cuda", "cuda:N" or "auto", in any letter case. Throws if there is no such device.
Device parse_device(std::string_view name);

/// The processor's or GPU's model name.
std::string device_name(Device device);

/// Waits for the work that this thread has queued on `device`.
void synchronize(Device device);

/// How many threads the CPU ops that this thread calls may use.
void set_num_threads(int count);
int num_threads();

/// Sends this thread's GPU work to the caller's `cudaStream_t` for a scope. Outside one, it goes to
/// CUDA's default stream. Ordering work between streams is up to the caller. GPU work throws while
/// the caller captures the stream into a graph.
class StreamGuard {
 public:
  explicit StreamGuard(void* cuda_stream);
  ~StreamGuard();
  StreamGuard(const StreamGuard&) = delete;
  StreamGuard& operator=(const StreamGuard&) = delete;

 private:
  void* previous_;
};

}  // namespace gnn
