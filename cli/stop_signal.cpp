#include "cli/stop_signal.h"

#include <gnn/ops/reduce.h>
#include <gnn/ranks/ranks.h>

#include <atomic>
#include <chrono>
#include <csignal>

namespace gnn::cli {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<int> received = 0;
std::atomic<Clock::time_point> first_received = Clock::time_point::max();

void note(int number) {
  const Clock::time_point now = Clock::now();
  if (received.exchange(number) == 0) first_received = now;
  // `timeout` and other wrappers send one signal twice, and so do a terminal and its shell.
  if (number == SIGHUP || now - std::chrono::milliseconds(500) < first_received.load()) return;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void defer_stop_signals() {
  struct sigaction action = {};
  action.sa_handler = note;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup, a closed terminal is to stop nothing.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  // Ctrl-C also ends a `tee` that reads the progress.
  std::signal(SIGPIPE, SIG_IGN);
}

bool has_stop_signal() { return received != 0; }

int stop_signal() { return amax(all_gather(tensor({received.load()}))).item<int32_t>(); }

}  // namespace gnn::cli
