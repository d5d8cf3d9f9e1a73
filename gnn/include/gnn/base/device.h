#pragma once

#include <string>

namespace gnn {

/// Where a tensor lives: the CPU, which is the default, or one CUDA GPU.
class Device {
 public:
  constexpr Device() = default;
  static constexpr Device cpu() { return {}; }
  static Device cuda(int index = 0);

  constexpr bool is_cuda() const { return index_ >= 0; }
  /// The GPU's number; -1 for the CPU.
  constexpr int index() const { return index_; }
  constexpr bool operator==(const Device&) const = default;

 private:
  int index_ = -1;
};

/// "cpu" or "cuda:N".
std::string to_string(Device device);

}  // namespace gnn
