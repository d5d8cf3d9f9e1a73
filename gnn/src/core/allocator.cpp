#include "gnn/internal/core/allocator.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <fstream>
#include <utility>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/backend/gpu_runtime.h"
#include "gnn/internal/base/check.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace gnn {
namespace detail {
namespace {

constexpr size_t kSmallestBlock = 256;
constexpr size_t kHugePage = size_t{2} << 20;

thread_local void* private_cache = nullptr;

// Eight classes to each power of two: changing shapes reuse blocks, and waste at most an eighth.
size_t capacity_for(size_t bytes) {
  const size_t step = std::max(kSmallestBlock, std::bit_floor(bytes) / 8);
  return (bytes + step - 1) / step * step;
}

/// The machine's, or its container's.
int64_t host_memory() {
  const int64_t machine = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  int64_t container = 0;
  return std::ifstream("/sys/fs/cgroup/memory.max") >> container ? std::min(machine, container)
                                                                 : machine;
}

void* allocate_on_host(size_t capacity) {
  const bool huge = capacity >= kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? kHugePage : 64, capacity) != 0) return nullptr;
  // Gathers over large features otherwise miss the TLB on nearly every row.
  if (huge) madvise(memory, capacity, MADV_HUGEPAGE);
  return memory;
}

/// Tells ASan whether the first bytes of a block may be touched.
void mark([[maybe_unused]] Device device, [[maybe_unused]] const Block& block,
          [[maybe_unused]] size_t bytes, [[maybe_unused]] bool is_usable) {
#ifdef __SANITIZE_ADDRESS__
  if (!device.is_cuda()) {
    (is_usable ? __asan_unpoison_memory_region : __asan_poison_memory_region)(block.memory, bytes);
  } else if (mark_gpu_memory != nullptr) {
    mark_gpu_memory(block.memory, bytes, is_usable, block.stream);
  }
#endif
}

/// Waits for all of a GPU's streams. No capture starts while the result is held.
std::unique_lock<std::shared_mutex> wait_for(Device device) {
  if (!device.is_cuda()) return {};
  require_eager("waiting for the GPU");
  std::unique_lock no_capture(capture_mutex());
  const DeviceScope scope(device);
  gpu_runtime().synchronize_device();
  return no_capture;
}

}  // namespace

void require_present(Device device) {
  if (!device.is_cuda()) return;
  const int count = gpu_runtime().device_count();
  GNN_CHECK(count > 0, "cuda", "no GPU can be used: {}; use the CPU instead",
            gpu_runtime().why_no_device());
  GNN_CHECK(device.index() < count, "cuda", "there is no GPU {}; they are numbered 0 to {}",
            device.index(), count - 1);
}

std::string why_unusable(Device device) {
  if (!device.is_cuda()) return {};
  const DeviceScope scope(device);
  return gpu_runtime().why_unusable();
}

void require_usable(Device device) {
  require_present(device);
  const std::string cause = why_unusable(device);
  GNN_CHECK(cause.empty(), "cuda", "GPU {} cannot be used: {}", device.index(), cause);
}

Allocator& Allocator::of(Device device) {
  // Never destroyed: static tensors may be freed after any static of ours.
  static auto* host = new Allocator(Device::cpu());
  if (!device.is_cuda()) return *host;
  require_present(device);
  static const auto* gpus = [] {
    auto* all = new std::vector<Allocator*>;
    for (int i = 0; i < gpu_runtime().device_count(); ++i) {
      all->push_back(new Allocator(Device::cuda(i)));
    }
    return all;
  }();
  return *(*gpus)[device.index()];
}

// Without a cache, compute-sanitizer sees where each tensor ends, and when.
bool Allocator::has_cache() const {
  static const bool kIsTurnedOff = [] {
    const char* wish = std::getenv("GNN_GPU_CACHE");
    return wish != nullptr && wish == std::string_view("0");
  }();
  return !device_.is_cuda() || !kIsTurnedOff;
}

std::vector<Block>& Allocator::pool_for(Block& block) {
  block.capacity = has_cache() ? capacity_for(block.bytes) : block.bytes;
  if (!device_.is_cuda() && block.stream != nullptr) {
    auto pool = pools_.lower_bound({block.stream, block.capacity});
    while (pool != pools_.end() && pool->first.first == block.stream && pool->second.empty())
      ++pool;
    if (pool != pools_.end() && pool->first.first == block.stream) {
      block.capacity = pool->first.second;
    }
  }
  return pools_[{block.stream, block.capacity}];
}

Block Allocator::allocate(size_t bytes) {
  Block block{.bytes = bytes, .stream = device_.is_cuda() ? current_stream() : private_cache};
  if (bytes == 0) return block;
  std::unique_lock lock(mutex_);
  if (std::vector<Block>& pool = pool_for(block); pool.empty()) {
    lock.unlock();
    block.memory = take_from_system(block.capacity);
    mark(device_, block, block.capacity, false);
    lock.lock();
    stats_.reserved_bytes += static_cast<int64_t>(block.capacity);
    ++stats_.system_allocations;
  } else {
    const Block cached = pool.back();
    pool.pop_back();
    block.memory = cached.memory;
    if (pinned_streams_.contains(block.stream)) {
      stats_.allocated_bytes -= static_cast<int64_t>(block.capacity);
    }
    if (cached.used_on_other_streams) {
      lock.unlock();
      wait_for(device_);
      lock.lock();
    }
  }
  mark(device_, block, bytes, true);
  stats_.allocated_bytes += static_cast<int64_t>(bytes);
  stats_.peak_bytes = std::max(stats_.peak_bytes, stats_.allocated_bytes);
  return block;
}

void Allocator::deallocate(const Block& block) {
  if (block.bytes == 0) return;
  std::unique_lock lock(mutex_);
  pools_[{block.stream, block.capacity}].push_back(block);
  stats_.allocated_bytes -= static_cast<int64_t>(block.bytes);
  // A captured graph's kernels run after this point, even if a smaller tensor takes the block.
  if (pinned_streams_.contains(block.stream)) {
    stats_.allocated_bytes += static_cast<int64_t>(block.capacity);
    stats_.peak_bytes = std::max(stats_.peak_bytes, stats_.allocated_bytes);
    return;
  }
  if (!block.used_on_other_streams) mark(device_, block, block.bytes, false);
  if (has_cache()) return;
  lock.unlock();
  try {
    release(block.stream);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // Only a broken context fails here, and the next call reports it.
  }
}

void* Allocator::take_from_system(size_t capacity) {
  require_usable(device_);
  const DeviceScope scope(device_);
  const auto attempt = [&] {
    return device_.is_cuda() ? gpu_runtime().allocate(capacity) : allocate_on_host(capacity);
  };
  // Linux does not refuse memory that it lacks, but kills the process later.
  static const int64_t kHostBudget = host_memory() / 4 * 3;
  if (!device_.is_cuda() && stats().reserved_bytes + static_cast<int64_t>(capacity) > kHostBudget) {
    release(nullptr);
  }
  void* memory = attempt();
  if (memory == nullptr) {
    release_pools([&](void* stream) { return !pinned_streams_.contains(stream); });
    memory = attempt();
  }
  if (memory != nullptr) return memory;
  throw OutOfMemory(fmt::format(
      "{}: no room for {:.1f} MB beside the {:.1f} MB in use; use a smaller graph or model, or "
      "half precision",
      to_string(device_), capacity / 1e6, stats().allocated_bytes / 1e6));
}

template <class Predicate>
void Allocator::release_pools(const Predicate& should_release) {
  // A thread cannot wait for its own capture. The blocks stay for a later release.
  if (device_.is_cuda() && is_capturing()) return;
  Pools taken;
  {
    const std::lock_guard lock(mutex_);
    for (auto next = pools_.begin(); next != pools_.end();) {
      const auto pool = next++;
      const auto [stream, capacity] = pool->first;
      if (!should_release(stream)) continue;
      stats_.reserved_bytes -= static_cast<int64_t>(capacity * pool->second.size());
      if (auto node = pools_.extract(pool); !node.mapped().empty()) taken.insert(std::move(node));
    }
  }
  if (taken.empty()) return;
  // cudaFree may wait for the device, but does not promise to.
  const std::unique_lock no_capture = wait_for(device_);
  const DeviceScope scope(device_);
  for (const auto& pool : taken) {
    for (const Block& block : pool.second) {
      if (!device_.is_cuda()) mark(device_, block, block.capacity, true);
      device_.is_cuda() ? gpu_runtime().deallocate(block.memory) : std::free(block.memory);
    }
  }
}

void Allocator::pin_stream(void* stream) {
  // CUDA may hand out the handle of a stream that is gone.
  release_pools([&](void* other) { return other == stream || other == current_stream(); });
  const std::lock_guard lock(mutex_);
  pinned_streams_.insert(stream);
}

void Allocator::unpin_stream(void* stream) {
  {
    const std::lock_guard lock(mutex_);
    pinned_streams_.erase(stream);
    for (const auto& [key, blocks] : pools_) {
      if (key.first != stream) continue;
      stats_.allocated_bytes -= static_cast<int64_t>(key.second * blocks.size());
    }
  }
  release(stream);
}

void Allocator::release(void* stream) {
  release_pools([&](void* other) { return other == stream; });
}

void Allocator::empty_cache() {
  require_eager("emptying the cache");
  release_pools([&](void* stream) { return !pinned_streams_.contains(stream); });
}

MemoryStats Allocator::stats() {
  const std::lock_guard lock(mutex_);
  return stats_;
}

void Allocator::reset_peak() {
  const std::lock_guard lock(mutex_);
  stats_.peak_bytes = stats_.allocated_bytes;
}

}  // namespace detail

MemoryStats memory_stats(Device device) { return detail::Allocator::of(device).stats(); }
void reset_peak_memory(Device device) { detail::Allocator::of(device).reset_peak(); }
void empty_cache(Device device) { detail::Allocator::of(device).empty_cache(); }

PrivateCacheGuard::PrivateCacheGuard() : previous_(std::exchange(detail::private_cache, this)) {}

PrivateCacheGuard::~PrivateCacheGuard() {
  detail::private_cache = previous_;
  detail::Allocator::of(Device::cpu()).release(this);
}

}  // namespace gnn
