// Runs a grid warp by warp. A thread keeps its fiber only while it waits at a shuffle, so a kernel
// with none runs all its threads on one.

#include <array>
#include <boost/context/detail/fcontext.hpp>
#include <vector>

#include "tests/emulator/cuda_language.h"
#include "tests/emulator/device.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(...)
#define __sanitizer_finish_switch_fiber(...)
#endif

dim3 threadIdx;
dim3 blockIdx;

namespace emulator {
namespace {

// swapcontext would make a system call for each switch.
namespace context = boost::context::detail;

constexpr unsigned kLanes = 32;
constexpr size_t kStackBytes = 128 << 10;

struct Fiber {
  context::fcontext_t context = nullptr;
  const void* stack = nullptr;
  size_t stack_bytes = 0;
};

class Warps {
 public:
  static Warps& instance() {
    static auto* warps = new Warps;
    return *warps;
  }

  void run(dim3 grid, unsigned block_threads, const std::function<void()>& kernel) {
    kernel_ = &kernel;
    grid_ = grid;
    block_threads_ = block_threads;
    threads_ = uint64_t{grid.x} * grid.y * block_threads;
    for (started_ = 0; started_ < threads_;) {
      resume(0);
      if (waiting_ > 0) run_shuffling_warp();
    }
  }

  uint64_t exchange(uint64_t value, int lane_mask) {
    const dim3 thread = threadIdx;
    const unsigned lane = thread.x % kLanes;
    require(lane == current_, "every lane of a warp must reach each shuffle");
    handed_in_[lane] = value;
    ++waiting_;
    jump(fibers_[lane], scheduler_);
    threadIdx = thread;
    return handed_out_[lane ^ lane_mask];
  }

 private:
  Warps() : stacks_(kLanes * kStackBytes) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      Fiber& fiber = fibers_[lane];
      char* stack = &stacks_[lane * kStackBytes];
      fiber.stack = stack;
      fiber.stack_bytes = kStackBytes;
      fiber.context =
          context::make_fcontext(stack + kStackBytes, kStackBytes,
                                 [](context::transfer_t from) { instance().serve(from); });
    }
  }

  // Lane 0 waits at its first shuffle.
  void run_shuffling_warp() {
    in_shuffling_warp_ = true;
    for (unsigned lane = 1; lane < kLanes; ++lane) resume(lane);
    while (waiting_ > 0) {
      require(waiting_ == kLanes, "every lane of a warp must reach each shuffle");
      waiting_ = 0;
      handed_out_ = handed_in_;
      for (unsigned lane = 0; lane < kLanes; ++lane) resume(lane);
    }
    in_shuffling_warp_ = false;
  }

  [[noreturn]] void serve(context::transfer_t from) {
    scheduler_.context = from.fctx;
    __sanitizer_finish_switch_fiber(nullptr, &scheduler_.stack, &scheduler_.stack_bytes);
    const Fiber& own = fibers_[current_];
    while (true) {
      const uint64_t block = started_ / block_threads_;
      threadIdx = dim3(started_++ % block_threads_, 0);
      blockIdx = dim3(block % grid_.x, block / grid_.x);
      (*kernel_)();
      if (in_shuffling_warp_ || started_ == threads_) jump(own, scheduler_);
    }
  }

  void resume(unsigned lane) {
    current_ = lane;
    jump(scheduler_, fibers_[lane]);
  }

  void jump(const Fiber& from, Fiber& to) {
    [[maybe_unused]] void* fake_stack = nullptr;
    [[maybe_unused]] const bool is_lane = &from != &scheduler_;
    __sanitizer_start_switch_fiber(&fake_stack, to.stack, to.stack_bytes);
    // It is always `to` that jumps back.
    to.context = context::jump_fcontext(to.context, nullptr).fctx;
    __sanitizer_finish_switch_fiber(fake_stack, is_lane ? &scheduler_.stack : nullptr,
                                    is_lane ? &scheduler_.stack_bytes : nullptr);
  }

  std::vector<char> stacks_;
  Fiber scheduler_;
  std::array<Fiber, kLanes> fibers_;
  std::array<uint64_t, kLanes> handed_in_{}, handed_out_{};
  unsigned current_ = 0, waiting_ = 0;
  bool in_shuffling_warp_ = false;

  const std::function<void()>* kernel_ = nullptr;
  dim3 grid_;
  unsigned block_threads_ = 0;
  uint64_t threads_ = 0, started_ = 0;
};

}  // namespace

void launch(dim3 grid, unsigned block_threads, void* stream, std::function<void()> kernel) {
  require(grid.x >= 1 && grid.x < (1U << 31) && grid.y >= 1 && grid.y <= 65535,
          "the grid is outside CUDA's limits");
  require(block_threads % kLanes == 0 && block_threads <= 1024, "a block must be whole warps");
  enqueue(stream,
          [=, kernel = std::move(kernel)] { Warps::instance().run(grid, block_threads, kernel); });
}

uint64_t exchange_in_warp(unsigned members, uint64_t value, int lane_mask) {
  require(members == 0xffffffffU, "only shuffles of a whole warp are emulated");
  return Warps::instance().exchange(value, lane_mask);
}

}  // namespace emulator
