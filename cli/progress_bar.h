#pragma once

#include <gnn/pipeline/run_training.h>

#include <chrono>
#include <string>

namespace gnn::cli {

/// Progress in epochs on stderr: one line that is redrawn on a terminal, and plain lines elsewhere,
/// at each tenth and at least every half minute.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(const TrainingProgress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  void draw();

  const bool on_terminal_;
  int64_t total_ = 0, done_ = 0, drawn_at_ = 0;
  /// Resumed epochs do not count towards the rate.
  int64_t timed_ = 0;
  std::string status_;
  Clock::time_point start_, last_drawn_;
};

}  // namespace gnn::cli
