// A node is claimed with the least of the places that name it, so the first place wins in any order
// of threads. A scan over the winning places then gives the new nodes their numbers.

#include "data/src/loaders/sampler_kernel.h"
#include "gnn/internal/backend/launch.cuh"
#include "gnn/internal/indexing/index_kernel.h"

namespace gnn::detail {
namespace {

__global__ void number_seeds(NumberSeedsKernel kernel) {
  const int64_t i = thread_index();
  if (i == 0 && kernel.level != nullptr) *kernel.level = {0, kernel.count};
  if (i >= kernel.count) return;
  if (kernel.level != nullptr) kernel.nodes[i] = static_cast<int32_t>(kernel.seeds[i]);
  atomicMin(kernel.table + kernel.seeds[i], static_cast<int32_t>(i));
}

__global__ void claim_nodes(NumberNodesKernel kernel) {
  const int64_t i = thread_index();
  if (i >= kernel.size()) return;
  atomicMin(kernel.table + kernel.nodes[i], kernel.first() + static_cast<int32_t>(i));
}

// It keeps the claims in `numbers`, so that the last kernel can write the table without reading it.
__global__ void mark_first_places(NumberNodesKernel kernel) {
  const int64_t i = thread_index();
  if (i >= kernel.room) return;
  const bool is_used = i < kernel.size();
  if (is_used) kernel.numbers[i] = kernel.table[kernel.nodes[i]];
  kernel.ranks[i] = is_used && kernel.numbers[i] == kernel.first() + i ? 1 : 0;
}

__global__ void assign_numbers(NumberNodesKernel kernel) {
  const int64_t i = thread_index();
  const int64_t size = kernel.size();
  const int32_t first = kernel.first();
  if (i == 0) *kernel.level = {first, size > 0 ? kernel.ranks[size - 1] : 0};
  if (i >= size) return;
  const int32_t place = kernel.numbers[i] - first;
  if (place < 0) return;  // numbered in an earlier level
  const auto rank = static_cast<int32_t>(kernel.ranks[place] - 1);
  kernel.numbers[i] = first + rank;
  if (place != i) return;
  kernel.new_nodes[rank] = kernel.nodes[i];
  kernel.table[kernel.nodes[i]] = first + rank;
}

}  // namespace

// The kernels that write a level or a span start a thread for it even if it is empty.
void NumberSeedsKernel::run_cuda() const { launch(number_seeds, count + 1, *this); }

void NumberNodesKernel::run_cuda() const {
  launch(claim_nodes, room, *this);
  launch(mark_first_places, room, *this);
  if (room > 0) ScanKernel{device, ranks, room, ranks}.run_cuda();
  launch(assign_numbers, room + 1, *this);
}

void CountNeighborsKernel::run_cuda() const { launch_each(hop.room + 1, *this); }
void PickNeighborsKernel::run_cuda() const { launch_each(hop.room, *this); }
void FollowEdgesKernel::run_cuda() const { launch_each(room + 1, *this); }

void CollectLevelKernel::run_cuda() const {
  launch_each(node_count > edge_count ? node_count : edge_count, *this);
}

}  // namespace gnn::detail
