#include "train/src/capture/captured_graph.h"

#include <gnn/ops/factories.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/backend/gpu_runtime.h"
#include "gnn/internal/core/generator.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/map.h"

namespace gnn::detail {
namespace {

/// For a handle's deleter, which may run on a thread whose GPU is another.
template <class Release>
auto releasing_on(Device device, Release release) {
  return [=](void* handle) {
    try {
      const DeviceScope on_device(device);
      release(handle);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // Only a broken context fails here, and the next call reports it.
    }
  };
}

std::shared_ptr<void> private_stream(Device device) {
  const auto release = [device](StreamHandle stream) {
    // Freeing waits for the device, and so for replays that still use the pool.
    Allocator::of(device).unpin_stream(stream);
    gpu_runtime().destroy_stream(stream);
  };
  std::shared_ptr<void> stream(gpu_runtime().create_stream(), releasing_on(device, release));
  Allocator::of(device).pin_stream(stream.get());
  return stream;
}

class CaptureScope {
 public:
  CaptureScope(StreamHandle stream, CaptureLog& log)
      : previous_(std::exchange(stream_state(), {stream, true})) {
    capture_log() = &log;
  }
  ~CaptureScope() {
    stream_state() = previous_;
    capture_log() = nullptr;
  }
  CaptureScope(const CaptureScope&) = delete;
  CaptureScope& operator=(const CaptureScope&) = delete;

 private:
  StreamState previous_;
};

}  // namespace

CapturedGraph::CapturedGraph(Device device, const std::function<void()>& work) : device_(device) {
  require_eager("another capture");
  const DeviceScope on_device(device);
  random_state_ = zeros({2}, DType::Int64, device);
  log_.random_state = address<int64_t>(random_state_);
  stream_ = private_stream(device);
  const std::shared_lock capturing(capture_mutex());
  gpu_runtime().begin_capture(stream_.get());
  try {
    const CaptureScope scope(stream_.get(), log_);
    work();
    const Tensor call = random_state_[1];
    map_into(call, functor::Add(), {call, log_.random_calls});
  } catch (...) {
    gpu_runtime().abandon_capture(stream_.get());
    throw;
  }
  graph_.reset(gpu_runtime().end_capture(stream_.get()),
               releasing_on(device, [](GraphHandle graph) { gpu_runtime().destroy_graph(graph); }));
}

void CapturedGraph::replay() {
  // The graph advances the counter itself; it is sent only if other draws came between.
  const RandomKey key = reserve_random_calls(log_.random_calls);
  if (key.seed != random_state_holds_.seed || key.call != random_state_holds_.call) {
    map_into(random_state_[0], functor::Copy(), {key.seed});
    map_into(random_state_[1], functor::Copy(), {key.call});
  }
  random_state_holds_ = {key.seed, key.call + log_.random_calls};
  for (const auto& [address, storage] : log_.inputs) storage->use();
  for (const auto& written : log_.written) {
    if (const auto storage = written.lock()) ++storage->version;
  }
  const DeviceScope on_device(device_);
  gpu_runtime().launch_graph(graph_.get(), current_stream());
}

bool CapturedGraph::is_stale() const {
  return std::ranges::any_of(
      log_.indices, [](const auto& index) { return index.first->version != index.second; });
}

std::unique_ptr<CapturedGraph> try_capture(const char* what, Device device,
                                           const std::function<void()>& work) {
  try {
    return std::make_unique<CapturedGraph>(device, work);
  } catch (const Error& error) {
    fmt::print(stderr, "gnn: this {} runs without a CUDA graph ({})\n", what, error.what());
    return nullptr;
  }
}

}  // namespace gnn::detail
