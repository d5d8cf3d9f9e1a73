#include "data/src/sampler_kernel.h"
#include "gnn/src/backend/parallel.h"

namespace gnn::detail {

void CountNeighborsKernel::run_cpu() const { parallel_each(hop.nodes, *this); }

void PickNeighborsKernel::run_cpu() const {
  constexpr int64_t kNodesPerTask = 256;
  parallel_for(hop.nodes, kNodesPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) (*this)(i);
  });
}

void ClaimNodesKernel::run_cpu() const {
  for (int64_t i = 0; i < count; ++i) {
    numbers[nodes[i]] = std::min(numbers[nodes[i]], first + static_cast<int32_t>(i));
  }
}

// One thread, since a reset may name a node twice.
void NumberNodesKernel::run_cpu() const {
  for (int64_t i = 0; i < count; ++i) (*this)(i);
}

}  // namespace gnn::detail
