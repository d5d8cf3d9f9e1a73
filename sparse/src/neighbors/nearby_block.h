#pragma once

#include <cstdint>

namespace gnn::detail {

/// For the CPU's cell list: the sources around one bin, as (position - origin) / radius in fp32.
struct NearbyBlock {
  /// Each array has this many more elements, which are infinitely far.
  static constexpr int64_t kPadding = 16;
  /// For a target within kReach of the origin, a squared distance near 1 is off by less than
  /// kDoubt.
  static constexpr float kReach = 2, kDoubt = 1e-5F;

  double origin[3], scale;
  float* axes[3];
  int32_t* slots;
  int64_t count;
};

}  // namespace gnn::detail
