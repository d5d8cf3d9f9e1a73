#pragma once

// The emulated machine's streams and contexts, for the stand-ins and for tests.

#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "tests/emulator/processor.h"

namespace emulator {

struct Operation {
  std::function<void()> run;
  /// What it counts as. A wait for an event is no launch.
  std::optional<Task> launch = {};
  /// Whether it waits for something that will not come, such as a rank that has died.
  std::function<bool()> is_stuck = [] { return false; };
};

struct Capture {
  std::vector<Operation> operations;
  /// Else calls such as cudaMalloc are forbidden.
  bool is_relaxed;
  std::thread::id thread;
};

/// Its work runs only when something waits for it, so that a missing wait gives a wrong result.
struct Stream {
  int device;
  std::deque<Operation> queue = {};
  uint64_t finished = 0;
  std::optional<Capture> capture = {};
  bool is_destroyed = false;

  uint64_t end() const { return finished + queue.size(); }
  void run_until(uint64_t position);
};

struct Gpu {
  /// The compute capability, times ten.
  int capability = 90;
  /// On a GPU, a context takes hundreds of megabytes.
  bool has_context = false;
};

/// What the host has asked of all devices.
struct Log {
  std::vector<Task> launches;
  int waits = 0;
};

class Driver {
 public:
  std::array<Gpu, kDevices> gpus;
  /// Kept only while it has a value.
  std::optional<Log> log;
  static inline thread_local int current_device = 0;

  /// The calling thread's device, whose context this creates.
  int context();

  void* create_stream();
  /// The null handle names the current device's default stream.
  const std::shared_ptr<Stream>& stream(void* handle);
  /// Null unless the handle names a stream that was created and not destroyed.
  Stream* find_stream(void* handle);

  /// Queues the operation, or records it if the stream is being captured.
  void enqueue(Stream& stream, Operation operation);
  /// These run the work that is waited for, and count as one wait.
  void wait_for(Stream& stream, uint64_t position);
  void wait_for_device();

  bool is_capturing() const;
  /// Stops on a call that only a relaxed capture allows.
  void require_no_strict_capture() const;

 private:
  std::vector<std::shared_ptr<Stream>> streams_ = {std::make_shared<Stream>(Stream{0}),
                                                   std::make_shared<Stream>(Stream{1})};
};

/// The driver, locked for as long as the result lives.
class LockedDriver {
 public:
  LockedDriver();
  Driver* operator->() const;

 private:
  std::lock_guard<std::recursive_mutex> lock_;
};

/// Stops unless the bytes lie within one allocation of the current device.
void require_on_device(const void* address, size_t bytes, const char* rule);

}  // namespace emulator
