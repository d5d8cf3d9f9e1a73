#pragma once

#include <map>
#include <string>

#include "tests/emulator/task.h"

namespace emulator {

inline constexpr int kDevices = 2;

/// What runs one device's tasks: a process of its own, forked before main(). It shares only the
/// device's memory with the program, so a kernel that follows any other pointer faults, as does
/// host code that follows the device's. The caller holds the driver's lock.
class Processor {
 public:
  static Processor& of(int device);
  /// The device whose address range holds `address`, or -1 for the host.
  static int owner_of(const void* address);
  /// Waits for all tasks that were submitted.
  static void finish();

  /// Null if there is no room. New memory reads as NaN, and no address is handed out twice.
  void* allocate(size_t bytes);
  void free(void* memory);
  /// Whether the bytes lie within one allocation.
  bool holds(const void* address, size_t bytes) const;
  /// Where the host's side of a copy finds the device's `address`.
  char* window_on(const void* address) const;

  /// Tasks run in the order in which they are submitted, on all devices together.
  void submit(const Task& task, const void* closure);
  template <class Work>
  void submit(const char* name, const Work& work) {
    submit(Task::of(work, name), &work);
  }

 private:
  struct Mailbox;

  Processor();
  void start();
  [[noreturn]] void serve();

  char* memory_;
  char* window_;
  Mailbox* mailbox_;
  int socket_ = -1;
  size_t addresses_used_ = 0, bytes_used_ = 0;
  std::map<const char*, size_t> allocations_;
};

/// A kernel's name, with its template arguments, or a library call's.
std::string name_of(const Task& task);

}  // namespace emulator
