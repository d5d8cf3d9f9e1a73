#pragma once

#include "benchmarks/workloads.h"

namespace gnn::bench {

/// SchNet's energy and forces for a copper crystal, with the neighbour search.
Report forces(const Setting& setting);
/// A step of Adam on the forces of 32 frames of ethanol, with the neighbour search.
Report forces_train(const Setting& setting);

}  // namespace gnn::bench
