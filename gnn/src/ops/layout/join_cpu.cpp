#include "gnn/internal/backend/parallel.h"
#include "gnn/src/ops/layout/join_kernel.h"

namespace gnn::detail {

// Tasks are ranges of bytes, since a join along the first dimension has one row.
void JoinKernel::run_cpu() const {
  parallel_for(rows * row_bytes, 4 * kTaskElements, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin / row_bytes; row * row_bytes < end; ++row) {
      for (int i = 0; i < size; ++i) {
        const Part& part = parts[i];
        const int64_t start = row * row_bytes + part.first_byte;
        const int64_t from = std::max(start, begin), to = std::min(start + part.row_bytes, end);
        if (from >= to) continue;
        memcpy(out + from, part.data + row * part.row_bytes + (from - start), to - from);
      }
    }
  });
}

}  // namespace gnn::detail
