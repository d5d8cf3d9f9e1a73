#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/backend/tiles.h"
#include "gnn/src/ops/random/drop_rows_kernel.h"

namespace gnn::detail {

void DropRowsKernel::run_cpu() const {
  // A shorter row would leave most of a vector's blocks unused.
  constexpr int64_t kWideRow = 16;
  if (dtype == DType::Float64 || width < kWideRow)
    return parallel_each(rows * blocks_in_row(), *this);
  parallel_for(rows, items_per_task(width), [&](int64_t begin, int64_t end) {
    alignas(64) float buffer[kTile];
    for (int64_t row = begin; row < end; ++row) {
      for (int64_t column = 0; column < width; column += kTile) {
        const int64_t first = row * width + column, length = std::min(kTile, width - column);
        const float* values = read_tile(x, dtype, first, length, buffer);
        write_tile(out, dtype, first, length, buffer, [&](float* kept) {
          mask.apply_to_tile(values, ids[row] * width + column, length, kept);
        });
      }
    }
  });
}

}  // namespace gnn::detail
