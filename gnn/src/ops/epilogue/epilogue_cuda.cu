#include "gnn/internal/backend/block_reduce.cuh"
#include "gnn/internal/ops/epilogue.cuh"

namespace gnn::detail {
namespace {

template <class T, int N>
__global__ void epilogue_kernel(EpilogueKernel pass) {
  const Epilogue& epilogue = pass.epilogue;
  const int64_t first = thread_index() * N;
  if (first >= pass.count) return;
  auto* place = static_cast<Pack<T, N>*>(pass.out) + thread_index();
  *place = with_epilogue(epilogue, *place, first,
                         epilogue.bias != nullptr ? first % epilogue.bias_width : 0);
}

template <class T, int N>
__global__ void __launch_bounds__(kBlockThreads)
    column_sum_kernel(ColumnSumKernel pass, int lanes) {
  const ColumnThread thread(lanes);
  const int64_t column = thread.pack * N;
  const bool changes = !pass.epilogue.is_empty();
  Sums<N> sums = {};
  for (int64_t row = thread.first_row; row < pass.rows && column < pass.columns;
       row += thread.row_step) {
    const int64_t first = row * pass.columns + column;
    auto* place = reinterpret_cast<Pack<T, N>*>(static_cast<T*>(pass.x) + first);
    Pack<T, N> values = *place;
    if (changes) *place = values = with_epilogue(pass.epilogue, values, first, column);
    GNN_UNROLL
    for (int i = 0; i < N; ++i) sums.at[i] += convert<float>(values.at[i]);
  }
  if (!grid_reduce(sums, lanes, pass.scratch) || column >= pass.columns) return;
  GNN_UNROLL
  for (int i = 0; i < N; ++i) {
    store_as(pass.sums, pass.sums_dtype, column + i, sums.at[i] / pass.divisor);
  }
}

}  // namespace

void EpilogueKernel::run_cuda() const {
  with_float_storage(dtype, [&]<class T>() {
    with_widest_pack_for<T>(
        epilogue, epilogue.bias != nullptr ? epilogue.bias_width : count,
        [&]<int N>() { launch(epilogue_kernel<T, N>, count / N, *this); }, out);
  });
}

void ColumnSumKernel::run_cuda() const {
  with_float_storage(dtype, [&]<class T>() {
    with_widest_pack_for<T, 4>(
        epilogue, columns,
        [&]<int N>() { launch_columns(column_sum_kernel<T, N>, columns / N, scratch, *this); }, x);
  });
}

}  // namespace gnn::detail
