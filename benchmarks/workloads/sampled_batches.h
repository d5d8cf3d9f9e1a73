#pragma once

// The batches of the workloads `sampling` and `sampled-sage`.

#include <gnn/data/neighbor_loader.h>

namespace gnn::bench {

inline constexpr int64_t kBatchSeeds = 1024;

/// Two hops, with the fan-outs 25 and 10.
NeighborLoader two_hop_loader(const Data& data, const Tensor& seeds, int workers);

/// Throws unless every edge is the graph's, none repeats, and each node has as many as it should.
void check_batch(const Data& data, const SampledBatch& batch);

}  // namespace gnn::bench
