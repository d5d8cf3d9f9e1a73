#include <gnn/core/runtime.h>
#include <omp.h>

#include <charconv>
#include <fstream>
#include <utility>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/backend/gpu_runtime.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"
#include "gnn/internal/core/allocator.h"
#include "gnn/internal/core/default_gpu.h"
#include "gnn/src/core/deferred.h"

namespace gnn {

using namespace detail;

std::string_view version() { return GNN_VERSION; }

int cuda_device_count() { return kCudaBuilt ? gpu_runtime().device_count() : 0; }

int& detail::default_gpu() {
  static int index = 0;
  return index;
}

Device default_device() {
  if (cuda_device_count() == 0) return Device::cpu();
  const Device gpu = Device::cuda(default_gpu());
  const std::string cause = why_unusable(gpu);
  if (cause.empty()) return gpu;
  static std::once_flag has_told;
  std::call_once(has_told, [&] {
    fmt::print(stderr, "gnn: using the CPU, since GPU {} cannot be used: {}\n", gpu.index(), cause);
  });
  return Device::cpu();
}

Device parse_device(std::string_view name) {
  const std::string lower = lower_case(name);
  if (lower == "cpu") return Device::cpu();
  if (lower == "auto") return default_device();
  int index = default_gpu();
  if (lower != "cuda") {
    const char* end = lower.data() + lower.size();
    const auto is_number = [&](const char* begin) {
      const auto [stop, error] = std::from_chars(begin, end, index);
      return stop == end && error == std::errc();
    };
    GNN_CHECK(lower.starts_with("cuda:") && is_number(lower.data() + 5), "device",
              "'{}' is unknown; use cpu, cuda, cuda:N or auto", name);
  }
  require_usable(Device::cuda(index));
  return Device::cuda(index);
}

std::string device_name(Device device) {
  require_present(device);
  if (device.is_cuda()) return gpu_runtime().device_name(device.index());
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "CPU";
}

void synchronize(Device device) {
  DeferredKernel::run_waiting();
  if (!device.is_cuda()) return;
  require_eager("waiting for the GPU");
  require_present(device);
  const DeviceScope scope(device);
  gpu_runtime().synchronize_stream(current_stream());
}

void set_num_threads(int count) {
  constexpr int kMaxThreads = 1024;
  GNN_CHECK(count >= 1 && count <= kMaxThreads, "set_num_threads", "{} is outside [1, {}]", count,
            kMaxThreads);
  omp_set_num_threads(count);
}

int num_threads() { return omp_get_max_threads(); }

StreamGuard::StreamGuard(void* cuda_stream) : previous_(current_stream()) {
  require_eager("changing the stream");
  // Memory is pooled by stream, and this one handle names another stream in each thread.
  constexpr uintptr_t kStreamPerThread = 2;
  GNN_CHECK(reinterpret_cast<uintptr_t>(cuda_stream) != kStreamPerThread, "StreamGuard",
            "cudaStreamPerThread is not supported; create a stream for each thread");
  DeferredKernel::order_before(cuda_stream);
  stream_state().stream = cuda_stream;
}

StreamGuard::~StreamGuard() { stream_state().stream = previous_; }

}  // namespace gnn
