#include "gnn/internal/backend/parallel.h"
#include "gnn/src/ops/matmul/transpose.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gnn/src/ops/matmul/transpose_cpu.cpp"
#include <hwy/foreach_target.h>

#include "gnn/internal/backend/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

void transpose_block(const Transpose block) {
  int64_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::FixedTag<float, 4> d;
  for (; row + 4 <= block.rows; row += 4) {
    int64_t column = 0;
    for (; column + 4 <= block.columns; column += 4) {
      hn::Vec<decltype(d)> lines[4];
      for (int i = 0; i < 4; ++i)
        lines[i] = load(d, block.from + (column + i) * block.from_leading + row);
      for (int round = 0; round < 2; ++round) {
        const hn::Vec<decltype(d)> mixed[4] = {
            hn::InterleaveLower(d, lines[0], lines[2]), hn::InterleaveUpper(d, lines[0], lines[2]),
            hn::InterleaveLower(d, lines[1], lines[3]), hn::InterleaveUpper(d, lines[1], lines[3])};
        for (int i = 0; i < 4; ++i) lines[i] = mixed[i];
      }
      for (int i = 0; i < 4; ++i)
        store(d, lines[i], block.to + (row + i) * block.to_leading + column);
    }
    for (; column < block.columns; ++column) {
      for (int i = 0; i < 4; ++i) {
        block.to[(row + i) * block.to_leading + column] =
            block.from[column * block.from_leading + row + i];
      }
    }
  }
#endif
  for (; row < block.rows; ++row) {
    for (int64_t column = 0; column < block.columns; ++column) {
      block.to[row * block.to_leading + column] = block.from[column * block.from_leading + row];
    }
  }
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(transpose_block);

void Transpose::run() const {
  // Both sides of a block stay in L1.
  constexpr int64_t kSide = 64;
  const int64_t across = ceil_div(columns, kSide);
  const int64_t together = items_per_task(std::min(rows, kSide) * std::min(columns, kSide) / 2);
  parallel_tasks(ceil_div(rows, kSide) * across, together, [&](int64_t block, int) {
    const int64_t row = block / across * kSide, column = block % across * kSide;
    HWY_DYNAMIC_DISPATCH(transpose_block)
    ({from + column * from_leading + row, from_leading, to + row * to_leading + column, to_leading,
      std::min(kSide, rows - row), std::min(kSide, columns - column)});
  });
}

}  // namespace gnn::detail
#endif
