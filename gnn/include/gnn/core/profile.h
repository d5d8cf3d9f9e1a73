#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace gnn {

namespace detail {
class Profiler;
}

/// The launches of one kernel that took one path, on operands of one size.
struct ProfileRow {
  std::string op;
  /// Such as "fused: source * edge, sum" or "backward of linear"; empty for a plain call.
  std::string path;
  /// The largest operand of the first call, as "float32 [2708, 16]".
  std::string operand;
  int64_t calls = 0;
  /// These are totals. `operand_bytes` counts each operand once, and `bytes` counts a row again for
  /// each edge that reads it. `flops` are those of dense products alone.
  double ms = 0, operand_bytes = 0, bytes = 0, flops = 0;
};

/// Times each kernel that this thread runs, for a scope. On a GPU it waits for each, names it in an
/// NVTX range, and keeps static steps from being replayed, so the whole runs slower.
///
///     const gnn::ProfileGuard profile;
///     trainer.step(loss);
///     std::cout << profile.table();
class ProfileGuard {
 public:
  ProfileGuard();
  ~ProfileGuard();
  ProfileGuard(const ProfileGuard&) = delete;
  ProfileGuard& operator=(const ProfileGuard&) = delete;

  /// The slowest first.
  std::vector<ProfileRow> rows() const;
  /// It ends with the time spent outside kernels: in copies between devices, in gnn::linalg, in
  /// your own code and in the profile itself.
  std::string table(size_t max_rows = 25) const;

 private:
  std::unique_ptr<detail::Profiler> profiler_;
  detail::Profiler* previous_;
};

}  // namespace gnn
