#include "gnn/internal/backend/parallel.h"
#include "sparse/src/expression/expression_double_kernel.h"

namespace gnn::detail {
namespace {

constexpr int kDoubleSpan = 64;

}  // namespace

void ReduceDoubleExpressionKernel::run_cpu() const {
  const int64_t cost =
      int64_t{of.program.width} * of.program.size * (1 + of.csr.entries / of.csr.rows);
  parallel_for(of.csr.rows, items_per_task(cost), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      for (int32_t first = 0; first < of.program.width; first += kDoubleSpan)
        reduce<kDoubleSpan>(row, first);
    }
  });
}

void MapDoubleExpressionKernel::run_cpu() const {
  const int64_t cost = int64_t{of.program.width} * of.program.size;
  parallel_for(of.entries, items_per_task(cost), [&](int64_t begin, int64_t end) {
    for (int64_t entry = begin; entry < end; ++entry) map<kDoubleSpan>(entry, 0, of.program.width);
  });
}

}  // namespace gnn::detail
