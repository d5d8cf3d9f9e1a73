#pragma once

#include "benchmarks/workloads.h"

namespace gnn::bench {

/// All pairs within 5 of 100,000 uniform points in a cube of side 100.
Report neighbors(bool is_periodic, const Setting& setting);
/// The 16 nearest of the same points, and of 10,000 points in 64 dimensions.
Report nearest_neighbors(const Setting& setting);

}  // namespace gnn::bench
