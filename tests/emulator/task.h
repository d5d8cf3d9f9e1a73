#pragma once

#include <cstddef>
#include <type_traits>

struct dim3 {
  unsigned x, y, z = 1;
  constexpr explicit dim3(unsigned x_size = 1, unsigned y_size = 1) : x(x_size), y(y_size) {}
};

namespace emulator {

/// Code for a device to run. The bytes of its closure are copied there, and nothing else.
struct Task {
  void (*run)(const void* closure);
  size_t closure_bytes;
  /// Either a kernel, which runs once for each thread, or the name of a call, which runs once.
  const void* kernel = nullptr;
  const char* name = nullptr;
  dim3 grid = dim3();
  unsigned block_threads = 0;

  template <class Closure>
  static Task of(const Closure&, const char* name = nullptr) {
    static_assert(std::is_trivially_copy_constructible_v<Closure> &&
                      std::is_trivially_destructible_v<Closure>,
                  "arguments reach a GPU as plain bytes");
    static_assert(sizeof(Closure) <= 4096 + sizeof(void*), "CUDA allows 4 KB of arguments");
    return {.run = [](const void* closure) { (*static_cast<const Closure*>(closure))(); },
            .closure_bytes = sizeof(Closure),
            .name = name};
  }
};

/// Queues a task on a stream of the current device, as one launch.
void enqueue(void* stream, const Task& task, const void* closure);

/// The same for a call into one of NVIDIA's libraries. `work` must capture by value.
template <class Work>
void call_library(const char* name, void* stream, const Work& work) {
  enqueue(stream, Task::of(work, name), &work);
}

/// Stops the program on what would be undefined behaviour or a refused call on a GPU.
[[noreturn]] void stop(const char* rule);

inline void require(bool condition, const char* rule) {
  if (!condition) stop(rule);
}

}  // namespace emulator
