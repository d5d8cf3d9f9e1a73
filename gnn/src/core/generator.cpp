#include "gnn/internal/core/generator.h"

#include <mutex>
#include <utility>

#include "gnn/internal/backend/stream.h"
#include "gnn/internal/core/storage.h"
#include "gnn/internal/core/thread_generator.h"

namespace gnn::detail {
namespace {

std::mutex generator_mutex;
RandomKey generator;
thread_local RandomKey* thread_generator = nullptr;

RandomKey& current_generator() {
  return thread_generator != nullptr ? *thread_generator : generator;
}

}  // namespace

ThreadGeneratorGuard::ThreadGeneratorGuard(uint64_t seed)
    : next_{.seed = seed}, outer_(std::exchange(thread_generator, &next_)) {}
ThreadGeneratorGuard::~ThreadGeneratorGuard() { thread_generator = outer_; }

RandomKey reserve_random_calls(uint64_t calls) {
  const std::lock_guard lock(generator_mutex);
  const RandomKey first = current_generator();
  current_generator().call += calls;
  return first;
}

RandomKey next_random_key() {
  if (CaptureLog* log = capture_log()) return {0, log->random_calls++, log->random_state};
  return reserve_random_calls(1);
}

void seed_generator(uint64_t seed) {
  require_eager("seeding the generator");
  set_generator({.seed = seed});
}

void set_generator(const RandomKey& next) {
  const std::lock_guard lock(generator_mutex);
  current_generator() = next;
}

}  // namespace gnn::detail
