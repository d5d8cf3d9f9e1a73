#pragma once

// What kernels and ops tell a profile. With none, each of these costs one test.

#include <gnn/base/device.h>

#include <functional>
#include <string>
#include <typeinfo>

namespace gnn::detail {

class Profiler;
inline constinit thread_local Profiler* active_profiler = nullptr;

/// What a launch does, where its operands do not show it.
struct Work {
  /// Names the op; by default the kernel's type.
  const std::type_info* named_after = nullptr;
  /// If the kernel reads rows through an index: their bytes, in place of the table's. With 0, the
  /// table is no operand at all.
  const void* table = nullptr;
  double table_bytes = 0;
  /// If not 0, all that it moves, in place of its operands' sizes.
  double bytes = 0;
  double flops = 0;
};

void run_profiled(Device device, const Work& work, const std::function<void()>& launch);

/// Names the path of the kernels that run in its scope, even once they have run.
class ProfilePath {
 public:
  ProfilePath();
  ~ProfilePath();
  ProfilePath(const ProfilePath&) = delete;
  ProfilePath& operator=(const ProfilePath&) = delete;

  bool is_active() const { return profiler_ != nullptr; }
  void name(std::string path) { path_ = std::move(path); }

 private:
  Profiler* profiler_;
  size_t first_launch_ = 0;
  std::string path_;
};

}  // namespace gnn::detail
