// Stands in for the CUDA runtime: one device, whose work runs at once on the calling thread.

#include <sys/mman.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "gnn/src/backend/gpu_runtime.h"
#include "gnn/src/base/check.h"
#include "tests/emulator/device.h"

namespace emulator {
namespace {

using gnn::detail::GraphHandle;
using gnn::detail::StreamHandle;
using Graph = std::vector<std::function<void()>>;

constexpr size_t kDeviceBytes = size_t{16} << 30;

class EmulatedRuntime final : public gnn::detail::GpuRuntime {
 public:
  static EmulatedRuntime& instance() {
    static auto* runtime = new EmulatedRuntime;
    return *runtime;
  }

  bool contains(const void* address) const {
    return address >= memory_ && address < memory_ + kDeviceBytes;
  }

  void enqueue(StreamHandle stream, std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    const auto capture = captures_.find(stream);
    if (capture != captures_.end()) return capture->second.push_back(std::move(work));
    mprotect(memory_, kDeviceBytes, PROT_READ | PROT_WRITE);
    work();
    mprotect(memory_, kDeviceBytes, PROT_NONE);
  }

  int device_count() override { return 1; }
  std::string why_no_device() override { return {}; }
  std::string device_name(int) override { return "emulated GPU"; }
  int exchange_device(int) override { return 0; }

  // Addresses are never handed out twice, and what is not in use reads as NaN.
  void* allocate(size_t bytes) override {
    const std::lock_guard lock(mutex_);
    if (bytes > kDeviceBytes - used_) return nullptr;
    char* block = memory_ + used_;
    used_ += bytes;
    sizes_[block] = bytes;
    spoil(block);
    return block;
  }
  void deallocate(void* memory) override {
    const std::lock_guard lock(mutex_);
    require(captures_.empty(), "cudaFree waits for the device, which ends a capture");
    spoil(memory);
    sizes_.erase(memory);
  }
  void copy(void* to, const void* from, size_t bytes, StreamHandle stream) override {
    synchronize_stream(stream);
    enqueue(stream, [=] { std::memcpy(to, from, bytes); });
  }

  StreamHandle create_stream() override { return new char; }
  void destroy_stream(StreamHandle stream) noexcept override { delete static_cast<char*>(stream); }
  void synchronize_stream(StreamHandle stream) override {
    const std::lock_guard lock(mutex_);
    require(!captures_.contains(stream), "a stream cannot be waited for during its capture");
  }
  void synchronize_device() override {
    const std::lock_guard lock(mutex_);
    require(captures_.empty(), "the device cannot be waited for during a capture");
  }

  void begin_capture(StreamHandle stream) override {
    const std::lock_guard lock(mutex_);
    require(stream != nullptr, "the default stream cannot be captured");
    captures_[stream] = {};
  }
  GraphHandle end_capture(StreamHandle stream) override {
    const std::lock_guard lock(mutex_);
    return new Graph(std::move(captures_.extract(stream).mapped()));
  }
  void abandon_capture(StreamHandle stream) noexcept override {
    destroy_graph(end_capture(stream));
  }
  void launch_graph(GraphHandle graph, StreamHandle stream) override {
    enqueue(stream, [graph] {
      for (const auto& work : *static_cast<Graph*>(graph)) work();
    });
  }
  void destroy_graph(GraphHandle graph) noexcept override { delete static_cast<Graph*>(graph); }

  void push_range(const char*) noexcept override { ++open_ranges_; }
  void pop_range() noexcept override { require(open_ranges_-- > 0, "no NVTX range is open"); }

 private:
  EmulatedRuntime()
      : memory_(static_cast<char*>(mmap(nullptr, kDeviceBytes, PROT_NONE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    require(memory_ != MAP_FAILED, "no address space for the emulated device");
    // Locking and unlocking costs time for each page.
    madvise(memory_, kDeviceBytes, MADV_HUGEPAGE);
  }

  void spoil(void* block) {
    enqueue(nullptr, [&] { std::memset(block, 0xff, sizes_.at(block)); });
  }

  char* const memory_;
  static inline thread_local int open_ranges_ = 0;
  size_t used_ = 0;
  std::map<void*, size_t> sizes_;
  std::map<StreamHandle, Graph> captures_;
  std::recursive_mutex mutex_;
};

}  // namespace

void enqueue(void* stream, std::function<void()> work) {
  EmulatedRuntime::instance().enqueue(stream, std::move(work));
}

void require(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "emulated GPU: %s\n", rule);
  std::abort();
}

bool is_device_memory(const void* address) { return EmulatedRuntime::instance().contains(address); }

}  // namespace emulator

gnn::detail::GpuRuntime& gnn::detail::gpu_runtime() {
  return emulator::EmulatedRuntime::instance();
}
