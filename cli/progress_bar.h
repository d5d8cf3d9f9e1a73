#pragma once

#include <chrono>
#include <string>

namespace gnn::cli {

/// Progress on stderr: one line that is redrawn on a terminal, and ten plain lines elsewhere.
class ProgressBar {
 public:
  explicit ProgressBar(int64_t total);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void advance(const std::string& status);

 private:
  const int64_t total_;
  const bool on_terminal_;
  int64_t done_ = 0;
  std::chrono::steady_clock::time_point last_drawn_;
};

}  // namespace gnn::cli
