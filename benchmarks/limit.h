#pragma once

#include "benchmarks/workloads.h"

namespace gnn::bench {

/// The least that any program must do for a step, whatever its kernels are.
struct TaskWork {
  /// Of dense arithmetic; a multiply-add is two.
  double flops = 0;
  /// Read or written.
  double bytes = 0;
};

/// Gives `limit_ms`, the longer of the task's arithmetic and its bytes at the hardware's own rates,
/// and the figures behind it as `work` and `machine`.
Report find_limit(const Setting& setting, const TaskWork& work);

}  // namespace gnn::bench
