#include "data/src/loaders/sampler_kernel.h"
#include "gnn/internal/backend/parallel.h"

namespace gnn::detail {

void NumberSeedsKernel::run_cpu() const {
  for (int64_t i = 0; i < count; ++i) {
    if (level != nullptr) nodes[i] = static_cast<int32_t>(seeds[i]);
    table[seeds[i]] = std::min(table[seeds[i]], static_cast<int32_t>(i));
  }
  if (level != nullptr) *level = {0, count};
}

void CountNeighborsKernel::run_cpu() const { parallel_each(hop.room + 1, *this); }

void PickNeighborsKernel::run_cpu() const {
  constexpr int64_t kNodesPerTask = 256;
  parallel_for(hop.room, kNodesPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) (*this)(i);
  });
}

void FollowEdgesKernel::run_cpu() const {
  constexpr int64_t kAhead = 64;
  *span = {*begin, *end};
  parallel_for(*end - *begin, kTaskElements, [&](int64_t first, int64_t last) {
    for (int64_t i = *begin + first, stop = *begin + last; i < stop; ++i) {
      if (i + kAhead < stop) __builtin_prefetch(columns + picked[i + kAhead]);
      follow(i);
    }
  });
}

// With no branch on whether a node is new, which no predictor could learn.
void NumberNodesKernel::run_cpu() const {
  constexpr int64_t kAhead = 32;
  const int64_t total = size();
  const int32_t first_number = first();
  int32_t found = 0;
  for (int64_t i = 0; i < total; ++i) {
    if (i + kAhead < total) __builtin_prefetch(table + nodes[i + kAhead], 1);
    const int32_t node = nodes[i];
    const int32_t known = table[node];
    numbers[i] = table[node] = std::min(known, first_number + found);
    new_nodes[found] = node;
    found += known == kUnseen ? 1 : 0;
  }
  *level = {first_number, found};
}

void CollectLevelKernel::run_cpu() const {
  // One thread, since a seed may repeat.
  for (int64_t i = 0; i < node_count; ++i) collect_node(i);
  parallel_each(edge_count, [&](int64_t i) { collect_edge(i); });
}

}  // namespace gnn::detail
