#include "cli/progress_bar.h"

#include <fmt/core.h>
#include <gnn/ranks/ranks.h>
#include <unistd.h>

#include <cmath>

namespace gnn::cli {
namespace {

void write_to_stderr(const std::string& text) {
  if (rank() == 0) std::fputs(text.c_str(), stderr);
}

std::string clock_text(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string rate_text(double per_second) {
  if (per_second < 1) return fmt::format("{:.1f} s each", 1 / per_second);
  return fmt::format("{:.{}f}/s", per_second, per_second < 100 ? 1 : 0);
}

}  // namespace

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (timed_ > 0 && drawn_at_ != done_) draw();
  if (on_terminal_ && timed_ > 0) write_to_stderr("\n");
}

void ProgressBar::show(const TrainingProgress& progress) {
  using namespace std::chrono_literals;
  done_ = progress.done;
  total_ = progress.total;
  if (progress.epoch == nullptr) {
    if (timed_ == 0) start_ = last_drawn_ = Clock::now();
    return;
  }
  ++timed_;
  status_ = progress.status;
  const bool ends_a_tenth = done_ * 10 / total_ > (done_ - 1) * 10 / total_;
  if (ends_a_tenth || Clock::now() - last_drawn_ >= (on_terminal_ ? 30ms : 30'000ms)) draw();
}

void ProgressBar::draw() {
  constexpr int64_t kWidth = 12;
  last_drawn_ = Clock::now();
  drawn_at_ = done_;
  const double rate =
      static_cast<double>(timed_) / std::chrono::duration<double>(last_drawn_ - start_).count();
  const std::string line = fmt::format(
      "[{:<{}}] {}/{}  {}  {} left  {}", std::string(done_ * kWidth / total_, '#'), kWidth, done_,
      total_, rate_text(rate), clock_text(static_cast<double>(total_ - done_) / rate), status_);
  // Wrapping is off while it is drawn: on a narrow terminal, \r would redraw only the last row.
  write_to_stderr(on_terminal_ ? "\r\033[?7l" + line + "\033[K\033[?7h" : line + "\n");
}

}  // namespace gnn::cli
