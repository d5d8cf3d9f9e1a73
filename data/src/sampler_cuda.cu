#include "data/src/sampler_kernel.h"
#include "gnn/src/backend/launch.cuh"

namespace gnn::detail {
namespace {

__global__ void claim_nodes(ClaimNodesKernel claim) {
  const int64_t i = thread_index();
  if (i >= claim.count) return;
  atomicMin(claim.numbers + claim.nodes[i], claim.first + static_cast<int32_t>(i));
}

}  // namespace

void CountNeighborsKernel::run_cuda() const { launch_each(hop.nodes, *this); }
void PickNeighborsKernel::run_cuda() const { launch_each(hop.nodes, *this); }
void ClaimNodesKernel::run_cuda() const { launch(claim_nodes, count, *this); }
void NumberNodesKernel::run_cuda() const { launch_each(count, *this); }

}  // namespace gnn::detail
