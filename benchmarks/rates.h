#pragma once

// What the hardware can do at best. None of the library's kernels has a part in it.

#include <gnn/base/device.h>
#include <gnn/core/guards.h>

namespace gnn::bench {

struct Rates {
  double flops_per_s, bytes_per_s;
  /// As many bytes may stay in a cache that is faster than `bytes_per_s`.
  double cached_bytes = 0;
};

/// Measured on all threads. The bandwidth is that of the cache or memory which holds `bytes`.
Rates cpu_rates(DType dtype, double bytes);

/// From the device's attributes, at its highest clocks.
Rates gpu_rates(Device device, const PrecisionSettings& precision);

}  // namespace gnn::bench
