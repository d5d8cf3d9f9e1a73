#include "gnn/internal/backend/grid.h"

#include "gnn/internal/base/check.h"

namespace gnn::detail {

unsigned checked_blocks(int64_t blocks) {
  GNN_CHECK(blocks <= INT32_MAX, "cuda",
            "a kernel needs {} blocks, past CUDA's limit of 2^31 - 1; work on smaller batches",
            blocks);
  return static_cast<unsigned>(blocks);
}

}  // namespace gnn::detail
