// Kernels along the rows give a row to a group of lanes. In the others, a thread keeps its columns.

#include "gnn/internal/backend/block_reduce.cuh"
#include "gnn/internal/ops/epilogue.cuh"
#include "layers/src/norm/standardize_kernel.h"

namespace gnn::detail {
namespace {

template <class T, int N>
__device__ __forceinline__ Pack<float, N> elements(const void* matrix, int64_t first) {
  return load_pack<float, N>(static_cast<const T*>(matrix) + first);
}

/// One row's lanes, all of which must take part in its averages.
template <class T, int N>
struct RowLanes {
  const Standardized& in;
  int lanes;
  int64_t row = thread_index() / lanes;
  int64_t first_column = thread_index() % lanes * N;
  int64_t end = row < in.rows ? in.width : 0;

  __device__ __forceinline__ bool leads() const { return first_column == 0 && row < in.rows; }

  /// Of term(element).
  template <class Term>
  __device__ __forceinline__ float average(const Term& term) const {
    float total = 0;
    for (int64_t column = first_column; column < end; column += lanes * N) {
      const auto x = elements<T, N>(in.x, row * in.width + column);
      GNN_UNROLL
      for (int i = 0; i < N; ++i) total += term(x.at[i]);
    }
    return finished(total);
  }
  __device__ __forceinline__ float finished(float total) const {
    return warp_reduce(total, lanes, functor::Add()) / static_cast<float>(in.width);
  }
  __device__ __forceinline__ Sums<2> moments() const {
    const float mean = average([](float x) { return x; });
    return {mean, average([mean](float x) { return (x - mean) * (x - mean); })};
  }
};

template <class T, int N>
__device__ __forceinline__ void store_result(const StandardizeKernel& kernel, int64_t first,
                                             int64_t column, Pack<float, N> standardized) {
  GNN_UNROLL
  for (int i = 0; i < N; ++i) {
    standardized.at[i] = standardized.at[i] * kernel.in.weight_of(column + i) +
                         (kernel.bias != nullptr ? kernel.bias[column + i] : 0);
  }
  *reinterpret_cast<Pack<T, N>*>(static_cast<T*>(kernel.out) + first) =
      with_epilogue(kernel.epilogue, convert_pack<T>(standardized), first, column);
}

template <class T, int N>
__global__ void standardize_rows_kernel(StandardizeKernel kernel, int lanes) {
  const Standardized& in = kernel.in;
  const RowLanes<T, N> team{in, lanes};
  const Sums<2> moments = team.moments();
  if (team.leads()) {
    kernel.row_mean[team.row] = moments.at[0];
    kernel.row_variance[team.row] = moments.at[1];
  }
  const ShiftAndScale own = in.of_moments(moments.at[0], moments.at[1]);
  for (int64_t column = team.first_column; column < team.end; column += lanes * N) {
    auto x = elements<T, N>(in.x, team.row * in.width + column);
    GNN_UNROLL
    for (int i = 0; i < N; ++i) x.at[i] = (x.at[i] - own.shift) * own.scale;
    store_result<T>(kernel, team.row * in.width + column, column, x);
  }
}

__device__ __forceinline__ void update_running(const StandardizeKernel& kernel) {
  const Standardized& in = kernel.in;
  const int64_t batches = *kernel.running.batches;
  Sums<1> faults = {};
  for (int64_t column = threadIdx.x; column < in.width; column += kBlockThreads) {
    faults.at[0] += fabsf(in.variance[column]) < INFINITY ? 0 : 1;
  }
  if (block_reduce(faults).at[0] > 0) return;
  for (int64_t column = threadIdx.x; column < in.width; column += kBlockThreads) {
    kernel.running.blend(in, column, batches);
  }
  if (threadIdx.x == 0) *kernel.running.batches = batches + 1;
}

template <class T, int N>
__global__ void __launch_bounds__(kBlockThreads)
    standardize_kernel(StandardizeKernel kernel, int lanes) {
  const Standardized& in = kernel.in;
  if (kernel.running.mean != nullptr && blockIdx.x == 0 && blockIdx.y == 0) update_running(kernel);
  const ColumnThread thread(lanes);
  const int64_t column = thread.pack * N;
  if (column >= in.width) return;
  ShiftAndScale columns[N];
  GNN_UNROLL
  for (int i = 0; i < N; ++i) columns[i] = in.of_column(column + i);
  for (int64_t row = thread.first_row; row < in.rows; row += thread.row_step) {
    auto x = elements<T, N>(in.x, row * in.width + column);
    const ShiftAndScale own = in.of_row(row);
    GNN_UNROLL
    for (int i = 0; i < N; ++i)
      x.at[i] = (x.at[i] - own.shift - columns[i].shift) * own.scale * columns[i].scale;
    store_result<T>(kernel, row * in.width + column, column, x);
  }
}

/// Chan, Golub and LeVeque's update, which subtracts no large sums of squares.
template <int N>
struct Moments {
  float count, mean[N], squares[N];

  __device__ __forceinline__ Moments joined(const Moments& other) const {
    if (other.count == 0) return *this;
    if (count == 0) return other;
    Moments both = {count + other.count};
    const float share = other.count / both.count;
    GNN_UNROLL
    for (int i = 0; i < N; ++i) {
      const float step = other.mean[i] - mean[i];
      both.mean[i] = mean[i] + step * share;
      both.squares[i] = squares[i] + other.squares[i] + step * step * count * share;
    }
    return both;
  }
};

template <class T, int N>
__global__ void __launch_bounds__(kBlockThreads)
    column_moments_kernel(ColumnMomentsKernel kernel, int lanes) {
  const Standardized& in = kernel.in;
  const ColumnThread thread(lanes);
  const int64_t column = thread.pack * N;
  Moments<N> moments = {};
  for (int64_t row = thread.first_row; row < in.rows && column < in.width; row += thread.row_step) {
    const auto x = elements<T, N>(in.x, row * in.width + column);
    Moments<N> one = {1};
    GNN_UNROLL
    for (int i = 0; i < N; ++i) one.mean[i] = x.at[i];
    moments = moments.joined(one);
  }
  if (!grid_reduce(moments, lanes, kernel.scratch) || column >= in.width) return;
  GNN_UNROLL
  for (int i = 0; i < N; ++i) {
    kernel.mean[column + i] = moments.mean[i];
    kernel.variance[column + i] =
        in.rows > 0 ? moments.squares[i] / static_cast<float>(in.rows) : 0;
  }
}

template <class T, int N>
__global__ void row_moments_kernel(RowMomentsKernel kernel, int lanes) {
  const Standardized& in = kernel.in;
  const RowLanes<T, N> team{in, lanes};
  Sums<2> found = {};
  if (kernel.grad == nullptr) {
    found = team.moments();
  } else {
    const ShiftAndScale own = team.row < in.rows ? in.of_row(team.row) : ShiftAndScale();
    for (int64_t column = team.first_column; column < team.end; column += lanes * N) {
      const auto x = elements<T, N>(in.x, team.row * in.width + column);
      const auto grad = elements<T, N>(kernel.grad, team.row * in.width + column);
      GNN_UNROLL
      for (int i = 0; i < N; ++i) {
        const float weighted = grad.at[i] * in.weight_of(column + i);
        found = found.joined({weighted, weighted * (x.at[i] - own.shift) * own.scale});
      }
    }
    found = {team.finished(found.at[0]), team.finished(found.at[1])};
  }
  if (!team.leads()) return;
  kernel.of_rows[0][team.row] = found.at[0];
  kernel.of_rows[1][team.row] = found.at[1];
}

// A block takes a graph.
__global__ void graph_moments_kernel(RowMomentsKernel kernel) {
  const int64_t graph = blockIdx.x, begin = kernel.first_of(graph),
                end = kernel.first_of(graph + 1);
  const auto average = [&](const auto& term) {
    Sums<1> total = {};
    for (int64_t k = begin + threadIdx.x; k < end; k += kBlockThreads)
      total.at[0] += term(kernel.row_at(k));
    return block_reduce(total).at[0] / static_cast<float>(end > begin ? end - begin : 1);
  };
  const float first = average([&](int64_t row) { return kernel.of_rows[0][row]; });
  const float second = average([&](int64_t row) { return kernel.second_term(row, first); });
  if (threadIdx.x != 0) return;
  kernel.of_graphs[0][graph] = first;
  kernel.of_graphs[1][graph] = second;
}

template <class T, int N>
__global__ void __launch_bounds__(kBlockThreads)
    standardize_gradient_kernel(StandardizeGradientKernel kernel, int lanes) {
  const Standardized& in = kernel.in;
  const ColumnThread thread(lanes);
  const int64_t column = thread.pack * N;
  const bool is_used = column < in.width;
  ShiftAndScale columns[N];
  StandardizeGradientKernel::Loss losses[N];
  float weights[N] = {};
  GNN_UNROLL
  for (int i = 0; i < N; ++i) {
    if (!is_used) break;
    columns[i] = in.of_column(column + i);
    losses[i] = kernel.of_column(column + i);
    weights[i] = in.weight_of(column + i);
  }
  Sums<2 * N> sums = {};
  for (int64_t row = thread.first_row; row < in.rows && is_used; row += thread.row_step) {
    const int64_t first = row * in.width + column;
    const auto x = elements<T, N>(in.x, first);
    auto grad = elements<T, N>(kernel.grad, first);
    const ShiftAndScale own = in.of_row(row);
    const StandardizeGradientKernel::Loss loss = kernel.of_row(row);
    GNN_UNROLL
    for (int i = 0; i < N; ++i) {
      const float scale = own.scale * columns[i].scale;
      const float standardized = (x.at[i] - own.shift - columns[i].shift) * scale;
      sums.at[i] += grad.at[i];
      sums.at[N + i] += grad.at[i] * standardized;
      grad.at[i] = scale * (grad.at[i] * weights[i] - (loss.level + losses[i].level) -
                            standardized * (loss.tilt + losses[i].tilt));
    }
    if (kernel.of_x != nullptr) store_pack(static_cast<T*>(kernel.of_x) + first, grad);
  }
  if (kernel.of_bias == nullptr || !grid_reduce(sums, lanes, kernel.scratch) || !is_used) return;
  GNN_UNROLL
  for (int i = 0; i < N; ++i) {
    kernel.of_bias[column + i] = sums.at[i];
    kernel.of_weight[column + i] = sums.at[N + i];
  }
}

/// Calls `body.operator()<T, N>()`, with packs of four elements or of one.
template <class Body, class... Arrays>
void with_layout(const Standardized& in, const Body& body, const Arrays*... arrays) {
  with_float_storage(in.dtype, [&]<class T>() {
    with_widest_pack<T, 4>(
        in.width, [&]<int N>() { body.template operator()<T, (N == 4 ? 4 : 1)>(); }, in.x,
        arrays...);
  });
}

}  // namespace

void StandardizeKernel::run_cuda() const {
  with_layout(
      in,
      [&]<class T, int N>() {
        const int lanes = lanes_for(in.width / N);
        if (in.axis == NormAxis::Rows)
          return launch(standardize_rows_kernel<T, N>, in.rows * lanes, *this, lanes);
        launch_columns(standardize_kernel<T, N>, in.width / N, scratch, *this);
      },
      out, epilogue.addend, epilogue.bias, epilogue.gate);
}

void ColumnMomentsKernel::run_cuda() const {
  with_layout(in, [&]<class T, int N>() {
    launch_columns(column_moments_kernel<T, N>, in.width / N, scratch, *this);
  });
}

void RowMomentsKernel::run_cuda() const {
  with_layout(
      in,
      [&]<class T, int N>() {
        const int lanes = lanes_for(in.width / N);
        launch(row_moments_kernel<T, N>, in.rows * lanes, *this, lanes);
      },
      grad);
  launch(graph_moments_kernel, graphs * kBlockThreads, *this);
}

void StandardizeGradientKernel::run_cuda() const {
  with_layout(
      in,
      [&]<class T, int N>() {
        launch_columns(standardize_gradient_kernel<T, N>, in.width / N, scratch, *this);
      },
      grad, of_x);
}

}  // namespace gnn::detail
