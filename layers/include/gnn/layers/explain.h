#pragma once

// Which path messages take. Both of these hold for the calling thread alone.

#include <functional>
#include <string>

namespace gnn {

/// Runs `forward`, and returns a line for each pass over edges in it, and for each fused network on
/// nodes: "fused: relu(source + edge), sum", or "gather and scatter, sum: " and the reason.
std::string explain(const std::function<void()>& forward);

/// Makes every message a real gather and scatter for a scope, to compare the two paths.
class NoFusionGuard {
 public:
  NoFusionGuard();
  ~NoFusionGuard();
  NoFusionGuard(const NoFusionGuard&) = delete;
  NoFusionGuard& operator=(const NoFusionGuard&) = delete;

 private:
  bool previous_;
};

}  // namespace gnn
