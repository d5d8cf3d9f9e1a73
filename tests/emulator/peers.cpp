#include "tests/emulator/peers.h"

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "tests/emulator/task.h"

namespace emulator {

namespace fs = std::filesystem;

bool has_peers() { return std::getenv("GNN_EMULATED_PEERS") != nullptr; }

std::string Peers::new_name() {
  std::random_device random;
  return "gnn-nccl-" + std::to_string(random()) + "-" + std::to_string(random());
}

Peers::Peers(std::string name, int rank, int size)
    : name_(std::move(name)), rank_(rank), sent_(size), received_(size) {}

std::string Peers::path(int from, int to, int number) const {
  return fs::temp_directory_path() / (name_ + "-" + std::to_string(from) + "-" +
                                      std::to_string(to) + "-" + std::to_string(number));
}

void Peers::send(int peer, std::span<const char> bytes) {
  const std::string file = path(rank_, peer, sent_[peer]++), draft = file + ".draft";
  std::ofstream(draft, std::ios::binary).write(bytes.data(), std::ssize(bytes));
  fs::rename(draft, file);
}

void Peers::receive(int peer, std::span<char> bytes) {
  using namespace std::chrono_literals;
  const std::string file = path(peer, rank_, received_[peer]++);
  const auto deadline = std::chrono::steady_clock::now() + 120s;
  while (!fs::exists(file)) {
    require(std::chrono::steady_clock::now() < deadline, "NCCL: a peer has not made its call");
    std::this_thread::sleep_for(100us);
  }
  require(fs::file_size(file) == bytes.size(), "NCCL: the two ends of a message differ in size");
  std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  fs::remove(file);
}

}  // namespace emulator
