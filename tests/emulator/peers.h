#pragma once

// The wire between the emulated GPUs of several processes on one host.

#include <span>
#include <string>
#include <vector>

namespace emulator {

/// With GNN_EMULATED_PEERS set, each process has a GPU of its own, and NCCL reaches the others.
bool has_peers();

/// Each message is a file, so sending never waits. Those between two ranks keep their order.
class Peers {
 public:
  /// A name that no other job has.
  static std::string new_name();
  Peers(std::string name, int rank, int size);

  int rank() const { return rank_; }
  void send(int peer, std::span<const char> bytes);
  /// Stops if the peer's message has another size, or does not come.
  void receive(int peer, std::span<char> bytes);

 private:
  std::string path(int from, int to, int number) const;

  std::string name_;
  int rank_;
  std::vector<int> sent_, received_;
};

}  // namespace emulator
