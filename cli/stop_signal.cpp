#include "cli/stop_signal.h"

#include <atomic>
#include <csignal>

namespace gnn::cli {
namespace {

std::atomic<int> received = 0;

}  // namespace

void defer_stop_signals() {
  struct sigaction action = {};
  action.sa_handler = [](int number) { received = number; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

int stop_signal() { return received; }

}  // namespace gnn::cli
