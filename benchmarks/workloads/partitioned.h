#pragma once

#include "benchmarks/workloads.h"

namespace gnn::bench {

/// Full-batch GraphSAGE on "local" or "arxiv", which is cut into a part for each rank. One process
/// takes the plain graph.
Report partitioned(const std::string& graph, const Setting& setting);

}  // namespace gnn::bench
