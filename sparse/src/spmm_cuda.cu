#include "sparse/src/row_threads.cuh"
#include "sparse/src/spmm_kernel.h"

namespace gnn::detail {
namespace {

// All `Entries` loads are in flight before the first is used.
template <int Entries, class T, int N>
__device__ __forceinline__ void add_entries(const SpmmKernel& spmm, const T* x, int64_t head,
                                            int32_t k, Pack<float, N>& sums) {
  Pack<T, N> rows[Entries];
  float weights[Entries];
  GNN_UNROLL
  for (int e = 0; e < Entries; ++e) {
    rows[e] = *reinterpret_cast<const Pack<T, N>*>(x + spmm.csr.column(k + e) * spmm.width);
    weights[e] = spmm.weights.at(k + e, head);
  }
  GNN_UNROLL
  for (int e = 0; e < Entries; ++e) {
    GNN_UNROLL
    for (int i = 0; i < N; ++i) sums.at[i] += weights[e] * convert<float>(rows[e].at[i]);
  }
}

template <class T, int N>
__global__ void __launch_bounds__(kBlockThreads) spmm_kernel(SpmmKernel spmm, int lanes) {
  constexpr int kInFlight = 4;
  const RowThread thread = row_thread(spmm.csr, spmm.width / N, lanes);
  if (!thread.has_work) return;
  const T* x = static_cast<const T*>(spmm.x) + thread.pack * N;
  const int64_t head = thread.pack * N / spmm.head_width();
  Pack<float, N> sums = {};
  int32_t k = thread.begin;
  for (; thread.end - k >= kInFlight; k += kInFlight) {
    add_entries<kInFlight>(spmm, x, head, k, sums);
  }
  for (; k < thread.end; ++k) add_entries<1>(spmm, x, head, k, sums);

  const int64_t start = thread.item * spmm.width + thread.pack * N;
  if (thread.is_chunk) return store_pack(spmm.partial_sums + start, sums);
  if (spmm.mean) {
    GNN_UNROLL
    for (int i = 0; i < N; ++i) sums.at[i] /= spmm.divisor(thread.end - thread.begin);
  }
  store_pack(static_cast<T*>(spmm.out) + start, sums);
}

}  // namespace

void SpmmKernel::run_cuda() const {
  with_floating_type(dtype, [&]<class T>() {
    with_widest_pack<T>(
        head_width(), [&]<int N>() { launch_rows(spmm_kernel<T, N>, csr, width / N, *this); }, x,
        out);
  });
  launch_each(csr.long_rows * width, *this);
}

}  // namespace gnn::detail
