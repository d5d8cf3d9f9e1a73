#pragma once

#include <chrono>
#include <string>

namespace gnn::cli {

/// Progress in epochs on stderr: one line that is redrawn on a terminal, and plain lines elsewhere,
/// at each tenth and at least every half minute.
class ProgressBar {
 public:
  explicit ProgressBar(int64_t total);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// Starts a run of which `done` epochs are behind it. They do not count towards the rate.
  void start_at(int64_t done);
  void advance(const std::string& status);
  /// Ends a run that stopped this many epochs early.
  void leave_out(int64_t epochs);

 private:
  using Clock = std::chrono::steady_clock;

  void draw();

  int64_t total_;
  const bool on_terminal_;
  int64_t done_ = 0, timed_ = 0, drawn_at_ = 0;
  std::string status_;
  Clock::time_point start_, last_drawn_;
};

}  // namespace gnn::cli
