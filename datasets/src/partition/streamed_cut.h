#pragma once

#include "datasets/src/partition/array_stream.h"
#include "datasets/src/partition/spill.h"

namespace gnn::detail {

/// Each node's part, as partition_nodes gives it, with only `buffer_bytes` of the edges in memory.
/// `is_training` has a flag for each node.
std::vector<int32_t> cut_streamed(const EdgeStream& edges, const std::vector<bool>& is_training,
                                  const PartitionOptions& options, int64_t buffer_bytes,
                                  Spill& spill);

}  // namespace gnn::detail
