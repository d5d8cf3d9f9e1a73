#include "tests/emulator/processor.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <utility>

#include "tests/emulator/warps.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes)
#endif

namespace emulator {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool kHasAsan = true;
#else
constexpr bool kHasAsan = false;
#endif

constexpr size_t kCapacity = size_t{16} << 30;
constexpr size_t kAddresses = size_t{1} << 40;
constexpr size_t kAlignment = 256;

constexpr size_t round_up(size_t bytes, size_t step) { return (bytes + step - 1) / step * step; }
constexpr size_t kTaskBytes = round_up(sizeof(Task), 64);

char* map_shared(size_t bytes, int protection, int file) {
  void* memory = mmap(nullptr, bytes, protection,
                      MAP_SHARED | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);
  require(memory != MAP_FAILED, "no address space for the emulated device");
  madvise(memory, bytes, MADV_DONTDUMP);
  return static_cast<char*>(memory);
}

/// The whole pages around an allocation.
std::pair<char*, size_t> pages_of(char* memory, size_t bytes) {
  const size_t page = getpagesize(), before = reinterpret_cast<uintptr_t>(memory) % page;
  return {memory - before, round_up(before + bytes, page)};
}

/// The heap and stack that a device's process inherits, at addresses that the host goes on using.
/// Kernels must not see them; the stand-ins for libraries are ordinary code, which may allocate.
class InheritedMemory {
 public:
  InheritedMemory() {
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
      if (!line.ends_with("[heap]") && !line.ends_with("[stack]")) continue;
      void *begin = nullptr, *end = nullptr;
      require(std::sscanf(line.c_str(), "%p-%p", &begin, &end) == 2,
              "the memory map is unreadable");
      if (line.ends_with("[stack]")) stack_ = {static_cast<char*>(begin), static_cast<char*>(end)};
      if (line.ends_with("[heap]") && heap_ == nullptr) heap_ = static_cast<char*>(begin);
    }
  }

  void hide(bool hidden) {
    // ASan needs both for its reports, and knows by itself which of the heap this process owns.
    if (kHasAsan || std::exchange(hidden_, hidden) == hidden) return;
    const int protection = hidden ? PROT_NONE : PROT_READ | PROT_WRITE;
    mprotect(heap_, static_cast<char*>(sbrk(0)) - heap_, protection);
    mprotect(stack_.first, stack_.second - stack_.first, protection);
  }

 private:
  char* heap_ = nullptr;
  std::pair<char*, char*> stack_;
  bool hidden_ = false;
};

/// The one processor with tasks in its mailbox, if any.
Processor* busy = nullptr;

[[gnu::constructor(101)]] void start_before_the_host_has_data() { Processor::of(0); }

}  // namespace

struct Processor::Mailbox {
  size_t used, running;
  alignas(64) char tasks[1 << 20];

  const Task& running_task() const { return *reinterpret_cast<const Task*>(tasks + running); }
};

Processor& Processor::of(int device) {
  // Never destroyed: static tensors may outlive any static of ours.
  static Processor* const processors = [] {
    prepare_warps();
    auto* all = new Processor[kDevices];
    for (int i = 0; i < kDevices; ++i) all[i].start();
    return all;
  }();
  return processors[device];
}

int Processor::owner_of(const void* address) {
  for (int device = 0; device < kDevices; ++device) {
    if (address >= of(device).memory_ && address < of(device).memory_ + kAddresses) return device;
  }
  return -1;
}

Processor::Processor()
    : mailbox_(
          reinterpret_cast<Mailbox*>(map_shared(sizeof(Mailbox), PROT_READ | PROT_WRITE, -1))) {
  const int file = memfd_create("emulated GPU", MFD_CLOEXEC);
  require(file >= 0 && ftruncate(file, kAddresses) == 0, "no memory for the emulated device");
  memory_ = map_shared(kAddresses, PROT_NONE, file);
  window_ = map_shared(kAddresses, PROT_READ | PROT_WRITE, file);
  close(file);
}

void Processor::start() {
  int ends[2] = {};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0, "socketpair failed");
  constexpr size_t kStackBytes = 8 << 20;
  char* stack = map_shared(kStackBytes, PROT_READ | PROT_WRITE, -1);
  const pid_t child = fork();
  require(child >= 0, "the device's process cannot start");
  socket_ = ends[child == 0 ? 1 : 0];
  close(ends[child == 0 ? 0 : 1]);
  if (child != 0) return;
  // The program may handle these and go on. This process ends when the program's socket closes.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
  if (kHasAsan) serve();
  // On a stack of its own, since the heap and the main stack will be hidden.
  static Processor* started = nullptr;
  static ucontext_t context;
  started = this;
  getcontext(&context);
  context.uc_stack = {.ss_sp = stack, .ss_size = kStackBytes};
  makecontext(
      &context, [] { started->serve(); }, 0);
  setcontext(&context);
}

void Processor::serve() {
  // Copies, because this object is on the heap.
  const int host = socket_;
  Mailbox& mailbox = *mailbox_;
  InheritedMemory inherited;
  for (char bell = 0; recv(host, &bell, 1, 0) == 1; send(host, &bell, 1, MSG_NOSIGNAL)) {
    for (mailbox.running = 0; mailbox.running < mailbox.used;) {
      const Task& task = mailbox.running_task();
      const char* closure = mailbox.tasks + mailbox.running + kTaskBytes;
      inherited.hide(task.kernel != nullptr);
      task.kernel != nullptr ? run_grid(task, closure) : task.run(closure);
      mailbox.running += kTaskBytes + round_up(task.closure_bytes, 64);
    }
  }
  _exit(0);
}

void Processor::submit(const Task& task, const void* closure) {
  const size_t bytes = kTaskBytes + round_up(task.closure_bytes, 64);
  if (busy != this || mailbox_->used + bytes > sizeof mailbox_->tasks) finish();
  busy = this;
  std::memcpy(mailbox_->tasks + mailbox_->used, &task, sizeof task);
  std::memcpy(mailbox_->tasks + mailbox_->used + kTaskBytes, closure, task.closure_bytes);
  mailbox_->used += bytes;
}

void Processor::finish() {
  const Processor* processor = std::exchange(busy, nullptr);
  if (processor == nullptr) return;
  char bell = 0;
  if (TEMP_FAILURE_RETRY(send(processor->socket_, &bell, 1, MSG_NOSIGNAL)) != 1 ||
      TEMP_FAILURE_RETRY(recv(processor->socket_, &bell, 1, 0)) != 1) {
    stop(fmt::format("a fault in {}; with no cause above, it touched memory that is not its "
                     "device's, or a misaligned address",
                     name_of(processor->mailbox_->running_task()))
             .c_str());
  }
  processor->mailbox_->used = 0;
}

void* Processor::allocate(size_t bytes) {
  if (bytes > kCapacity - bytes_used_) return nullptr;
  // It ends as close as it can to a page that is never mapped.
  const size_t page = getpagesize();
  addresses_used_ += page + round_up(bytes, page);
  require(addresses_used_ < kAddresses, "the emulated device has run out of addresses");
  char* memory = memory_ + addresses_used_ - round_up(bytes, kAlignment);
  bytes_used_ += allocations_[memory] = bytes;
  submit("cudaMalloc", [=] {
    const auto [first, length] = pages_of(memory, bytes);
    require(mprotect(first, length, PROT_READ | PROT_WRITE) == 0, "too many allocations");
    madvise(first, length, MADV_POPULATE_WRITE);  // one call is faster than a fault for each page
    std::memset(first, 0xff, length);
    ASAN_POISON_MEMORY_REGION(first, memory - first);
    ASAN_POISON_MEMORY_REGION(memory + bytes, first + length - (memory + bytes));
  });
  return memory;
}

void Processor::free(void* memory) {
  const auto allocation = allocations_.extract(static_cast<char*>(memory));
  require(!allocation.empty(), "cudaFree takes only what cudaMalloc returned");
  bytes_used_ -= allocation.mapped();
  submit("cudaFree", [pages = pages_of(static_cast<char*>(memory), allocation.mapped())] {
    madvise(pages.first, pages.second, MADV_REMOVE);
    mprotect(pages.first, pages.second, PROT_NONE);
  });
}

bool Processor::holds(const void* address, size_t bytes) const {
  const auto* first = static_cast<const char*>(address);
  const auto next = allocations_.upper_bound(first);
  if (next == allocations_.begin()) return false;
  const auto [begin, size] = *std::prev(next);
  return first + bytes <= begin + size;
}

char* Processor::window_on(const void* address) const {
  return window_ + (static_cast<const char*>(address) - memory_);
}

std::string name_of(const Task& task) {
  if (task.kernel == nullptr) return task.name;
  static std::map<const void*, std::string> names;
  std::string& name = names[task.kernel];
  if (!name.empty()) return name;
  // dladdr knows only exported names, and kernels are private to their files.
  Dl_info program = {};
  dladdr(task.kernel, &program);
  const std::string command =
      fmt::format("addr2line -Cfe /proc/{}/exe {:#x}", getpid(),
                  static_cast<const char*>(task.kernel) - static_cast<char*>(program.dli_fbase));
  std::array<char, 1024> line = {};
  FILE* output = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor): only numbers
  name = output != nullptr && std::fgets(line.data(), line.size(), output) ? line.data() : "kernel";
  if (output != nullptr) pclose(output);
  for (const char* noise : {"(anonymous namespace)::", "gnn::", "detail::", "functor::", "void "}) {
    while (name.find(noise) != name.npos) name.erase(name.find(noise), std::strlen(noise));
  }
  name.resize(std::min(name.size(), name.find_first_of("(\n")));
  return name;
}

void stop(const char* rule) {
  for (const char* text : {"emulated GPU: ", rule, "\n"}) std::fputs(text, stderr);
  std::abort();
}

}  // namespace emulator
