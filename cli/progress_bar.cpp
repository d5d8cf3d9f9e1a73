#include "cli/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

namespace gnn::cli {

ProgressBar::ProgressBar(int64_t total) : total_(total), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (on_terminal_ && done_ > 0) std::fputc('\n', stderr);
}

void ProgressBar::advance(const std::string& status) {
  constexpr int64_t kWidth = 20;
  constexpr std::chrono::milliseconds kFrame(30);
  ++done_;
  const auto now = std::chrono::steady_clock::now();
  const bool is_due = on_terminal_ ? done_ == total_ || now - last_drawn_ >= kFrame
                                   : done_ * 10 / total_ > (done_ - 1) * 10 / total_;
  if (!is_due) return;
  last_drawn_ = now;
  const std::string line =
      fmt::format("[{:<{}}] {}/{}  {}", std::string(done_ * kWidth / total_, '#'), kWidth, done_,
                  total_, status);
  fmt::print(stderr, "{}", on_terminal_ ? "\r" + line + "\033[K" : line + "\n");
}

}  // namespace gnn::cli
