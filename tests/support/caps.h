#pragma once

#include <gnn/core/memory.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

#include "tests/support/devices.h"

namespace gnn::test {

/// For a scope, the process may grow by so much memory, and fails the test if it takes more
/// processor time. ASan cannot run under such a cap, so only suites named Slow use it.
class Caps {
 public:
  Caps(uint64_t megabytes, double seconds) : seconds_(seconds) {
    empty_cache();
    uint64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    getrlimit(RLIMIT_AS, &usual_);
    const rlimit capped = {pages * sysconf(_SC_PAGESIZE) + (megabytes << 20), usual_.rlim_max};
    EXPECT_EQ(setrlimit(RLIMIT_AS, &capped), 0);
  }
  ~Caps() {
    setrlimit(RLIMIT_AS, &usual_);
    EXPECT_LT(static_cast<double>(std::clock() - start_) / CLOCKS_PER_SEC, seconds_);
  }
  Caps(const Caps&) = delete;
  Caps& operator=(const Caps&) = delete;

 private:
  /// A new thread's stack would count.
  Threads one_{1};
  double seconds_;
  std::clock_t start_ = std::clock();
  rlimit usual_ = {};
};

}  // namespace gnn::test
