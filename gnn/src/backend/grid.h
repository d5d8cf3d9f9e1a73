#pragma once

#include <cstdint>

namespace gnn::detail {

/// The width of a CUDA grid. Throws past 2^31 - 1, where a cast might leave work undone in silence.
unsigned checked_blocks(int64_t blocks);

}  // namespace gnn::detail
