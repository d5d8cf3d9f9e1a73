#include "gnn/internal/backend/block_reduce.cuh"
#include "gnn/internal/ops/map_functors.h"
#include "sparse/src/attention/node_scores_kernel.h"

namespace gnn::detail {
namespace {

// A group of lanes takes one head of a node.
template <class T, int N>
__global__ void node_scores_kernel(NodeScoresKernel kernel, int lanes) {
  const ScoredNodes& in = kernel.in;
  const int64_t item = thread_index() / lanes;
  const int lane = static_cast<int>(thread_index() % lanes);
  const bool is_used = item < in.nodes * in.heads;
  const int64_t head_start = item % in.heads * in.width;
  float totals[2] = {};
  for (int64_t first = lane * N; is_used && first < in.width; first += lanes * N) {
    const auto x = load_pack<float, N>(static_cast<const T*>(in.x) + item * in.width + first);
    GNN_UNROLL
    for (int v = 0; v < 2; ++v) {
      GNN_UNROLL
      for (int i = 0; i < N; ++i)
        totals[v] += x.at[i] * __ldg(in.vectors[v] + head_start + first + i);
    }
  }
  GNN_UNROLL
  for (int v = 0; v < 2; ++v) {
    const float total = warp_reduce(totals[v], lanes, functor::Add());
    if (is_used && lane == 0 && v < in.vector_count) kernel.scores[v][item] = total;
  }
}

template <class T, int N>
__global__ void __launch_bounds__(kBlockThreads)
    node_scores_gradient_kernel(NodeScoresGradientKernel kernel, int lanes) {
  const ScoredNodes& in = kernel.in;
  const ColumnThread thread(lanes);
  const int64_t columns = in.heads * in.width, column = thread.pack * N, head = column / in.width;
  Sums<2 * N> sums = {};
  for (int64_t node = thread.first_row; node < in.nodes && column < columns;
       node += thread.row_step) {
    T* of_x = static_cast<T*>(kernel.of_x) + node * columns + column;
    const auto x = load_pack<float, N>(static_cast<const T*>(in.x) + node * columns + column);
    auto total = load_pack<float, N>(of_x);
    GNN_UNROLL
    for (int v = 0; v < 2; ++v) {
      if (v >= in.vector_count) break;
      const float grad = kernel.grads[v][node * in.heads + head];
      GNN_UNROLL
      for (int i = 0; i < N; ++i) {
        total.at[i] += grad * __ldg(in.vectors[v] + column + i);
        sums.at[v * N + i] += grad * x.at[i];
      }
    }
    store_pack(of_x, total);
  }
  if (!grid_reduce(sums, lanes, kernel.scratch) || column >= columns) return;
  GNN_UNROLL
  for (int i = 0; i < 2 * N; ++i) {
    if (i / N < in.vector_count) kernel.of_vectors[i / N][column + i % N] = sums.at[i];
  }
}

}  // namespace

void NodeScoresKernel::run_cuda() const {
  with_float_storage(in.dtype, [&]<class T>() {
    with_widest_pack<T, 4>(
        in.width,
        [&]<int N>() {
          const int lanes = lanes_for(in.width / N);
          launch(node_scores_kernel<T, N>, in.nodes * in.heads * lanes, *this, lanes);
        },
        in.x);
  });
}

void NodeScoresGradientKernel::run_cuda() const {
  with_float_storage(in.dtype, [&]<class T>() {
    with_widest_pack<T, 4>(
        in.width,
        [&]<int N>() {
          launch_columns(node_scores_gradient_kernel<T, N>, in.heads * in.width / N, scratch,
                         *this);
        },
        in.x, of_x);
  });
}

}  // namespace gnn::detail
