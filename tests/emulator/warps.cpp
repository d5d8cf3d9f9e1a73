// Runs a grid's blocks, a block's warps and a warp's lanes in a seeded random order. A thread keeps
// its fiber only while it waits for others, so a kernel that never does runs all its threads on
// one.

#include "tests/emulator/warps.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/context/detail/fcontext.hpp>
#include <cstdlib>
#include <numeric>
#include <random>

#include "tests/emulator/cuda_language.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(...)
#define __sanitizer_finish_switch_fiber(...)
#endif

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {
namespace {

// swapcontext would make a system call for each switch.
namespace context = boost::context::detail;

constexpr unsigned kLanes = 32;
constexpr unsigned kMaxWarps = 32;
constexpr unsigned kMaxThreads = kMaxWarps * kLanes;
// The odd part keeps the stacks' tops out of each other's cache sets.
constexpr size_t kStackBytes = (128 << 10) + 320;

struct Fiber {
  context::fcontext_t context = nullptr;
  const void* stack = nullptr;
  size_t stack_bytes = 0;
};

/// Each mask has a bit for each lane.
struct Warp {
  unsigned alive = 0, at_exchange = 0, at_barrier = 0;
  std::array<Fiber*, kLanes> fibers;
  std::array<unsigned, kLanes> members;
  std::array<uint64_t, kLanes> handed_in;
};

class Scheduler {
 public:
  static Scheduler& instance() {
    static Scheduler scheduler;
    return scheduler;
  }

  void run(const Task& task, const void* closure) {
    task_ = &task;
    closure_ = closure;
    gridDim = task.grid;
    blockDim = dim3(task.block_threads);
    // A stride with no factor in common with the count reaches every block once.
    const uint64_t blocks = uint64_t{gridDim.x} * gridDim.y;
    uint64_t block = random_() % blocks, stride = random_() % blocks;
    while (std::gcd(stride, blocks) != 1) ++stride;
    for (uint64_t i = 0; i < blocks; ++i, block = (block + stride) % blocks) {
      blockIdx = dim3(block % gridDim.x, block / gridDim.x);
      run_block();
    }
  }

  const uint64_t* exchange(unsigned members, uint64_t value) {
    const unsigned lane = threadIdx.x % kLanes;
    require((members >> lane & 1) != 0, "a lane must be in the mask of its own shuffle");
    warp().members[lane] = members;
    warp().handed_in[lane] = value;
    wait(warp().at_exchange);
    return handed_out_.data();
  }

  void wait_for_block() { wait(warp().at_barrier); }

 private:
  Scheduler()
      : stacks_(static_cast<char*>(mmap(nullptr, kMaxThreads * kStackBytes, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    require(stacks_ != MAP_FAILED, "no address space for the threads' stacks");
    if (const char* seed = std::getenv("GNN_EMULATOR_SEED")) {
      random_.seed(std::strtoull(seed, nullptr, 10));
    }
  }

  Warp& warp() { return warps_[warp_]; }

  void run_block() {
    const unsigned count = blockDim.x / kLanes;
    std::array<unsigned, kMaxWarps> order;
    std::iota(order.begin(), order.end(), 0);
    for (bool is_start = true, is_at_barrier = false; is_start || is_at_barrier; is_start = false) {
      std::shuffle(order.begin(), order.begin() + count, random_);
      is_at_barrier = false;
      for (unsigned i = 0; i < count; ++i) {
        warp_ = order[i];
        is_start ? start_lanes() : resume_lanes(std::exchange(warp().at_barrier, 0));
        while (warp().at_exchange != 0) finish_an_exchange();
        is_at_barrier |= warp().at_barrier != 0;
      }
    }
  }

  void start_lanes() {
    warp().alive = ~0U;
    lane_order_ = random_() % kLanes;
    for (started_ = 0; started_ < kLanes;) resume(idle_count_ > 0 ? *idle_[--idle_count_] : make());
  }

  void resume_lanes(unsigned lanes) {
    for (unsigned i = 0; i < kLanes && lanes != 0; ++i) {
      const unsigned lane = i ^ lane_order_;
      if ((lanes >> lane & 1) == 0) continue;
      threadIdx = dim3(warp_ * kLanes + lane, 0);
      resume(*warp().fibers[lane]);
    }
  }

  void finish_an_exchange() {
    Warp& own = warp();
    for (unsigned untried = own.at_exchange; untried != 0; untried &= untried - 1) {
      const unsigned members = own.members[std::countr_zero(untried)];
      unsigned arrived = 0;
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        const bool is_there = (own.at_exchange >> lane & 1) != 0 && own.members[lane] == members;
        handed_out_[lane] = is_there ? own.handed_in[lane] : ~uint64_t{0};
        arrived |= is_there ? 1U << lane : 0;
      }
      if (arrived != (members & own.alive)) continue;
      own.at_exchange &= ~arrived;
      return resume_lanes(arrived);
    }
    stop("every lane in a shuffle's mask must reach it");
  }

  void wait(unsigned& waiting_lanes) {
    waiting_lanes |= 1U << threadIdx.x % kLanes;
    warp().fibers[threadIdx.x % kLanes] = running_;
    jump(*running_, scheduler_);
  }

  Fiber& make() {
    char* stack = stacks_ + made_ * kStackBytes;
    const auto start = [](context::transfer_t from) { instance().serve(from); };
    return fibers_[made_++] = {context::make_fcontext(stack + kStackBytes, kStackBytes, start),
                               stack, kStackBytes};
  }

  [[noreturn]] void serve(context::transfer_t from) {
    scheduler_.context = from.fctx;
    __sanitizer_finish_switch_fiber(nullptr, &scheduler_.stack, &scheduler_.stack_bytes);
    while (true) {
      while (started_ < kLanes) {
        const unsigned lane = started_++ ^ lane_order_;
        threadIdx = dim3(warp_ * kLanes + lane, 0);
        task_->run(closure_);
        warp().alive &= ~(1U << lane);
      }
      idle_[idle_count_++] = running_;
      jump(*running_, scheduler_);
    }
  }

  void resume(Fiber& fiber) {
    running_ = &fiber;
    jump(scheduler_, fiber);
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

  char* const stacks_;
  Fiber scheduler_;
  std::array<Fiber, kMaxThreads> fibers_;
  std::array<Fiber*, kMaxThreads> idle_{};
  unsigned made_ = 0, idle_count_ = 0;
  Fiber* running_ = nullptr;

  const Task* task_ = nullptr;
  const void* closure_ = nullptr;
  std::mt19937_64 random_;
  std::array<Warp, kMaxWarps> warps_{};
  std::array<uint64_t, kLanes> handed_out_{};
  unsigned warp_ = 0, started_ = 0, lane_order_ = 0;
};

}  // namespace

void prepare_warps() { Scheduler::instance(); }
void run_grid(const Task& task, const void* closure) { Scheduler::instance().run(task, closure); }

const uint64_t* exchange_in_warp(unsigned members, uint64_t value) {
  return Scheduler::instance().exchange(members, value);
}

void wait_for_block() { Scheduler::instance().wait_for_block(); }

}  // namespace emulator
