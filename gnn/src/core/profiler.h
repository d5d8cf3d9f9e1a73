#pragma once

#include <gnn/core/profile.h>
#include <gnn/core/tensor.h>

#include <chrono>
#include <map>
#include <tuple>

#include "gnn/internal/backend/profiling.h"

namespace gnn::detail {

/// A kernel's operands are the tensors whose addresses were taken since the last launch.
class Profiler {
 public:
  void note_operand(const Tensor& tensor, const void* address);
  void run(Device device, const Work& work, const std::function<void()>& launch);

  /// Returns the number to hand to close_path.
  size_t open_path();
  void close_path(size_t first_launch, const std::string& path);
  int open_paths() const { return open_paths_; }
  /// Runs kernels that were held back, under the path of their op and not the one that is open.
  void run_under(const std::string& path, const std::function<void()>& kernels);
  std::vector<ProfileRow> rows() const;
  double elapsed_ms() const;

 private:
  struct Operand {
    double bytes;
    DType dtype;
    Shape shape;
  };

  void settle();

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::map<const void*, Operand> operands_;
  /// Launches whose path may still be named.
  std::vector<ProfileRow> unsettled_;
  int open_paths_ = 0;
  /// By op, path and the power of two of the operands' size, so that changing batches share rows.
  std::map<std::tuple<std::string, std::string, int>, ProfileRow> rows_;
};

}  // namespace gnn::detail
