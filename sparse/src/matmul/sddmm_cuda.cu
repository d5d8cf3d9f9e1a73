// A group of lanes takes an entry's head: each multiplies packs of the two rows, and shuffles add
// them up.

#include "gnn/internal/backend/launch.cuh"
#include "gnn/internal/ops/map_functors.h"
#include "sparse/src/matmul/sddmm_kernel.h"

namespace gnn::detail {
namespace {

template <class T, int N>
__global__ void sddmm_kernel(SddmmKernel sddmm, int lanes) {
  const int64_t k = thread_index() / lanes / sddmm.heads;
  const int64_t head = thread_index() / lanes % sddmm.heads;
  const int lane = static_cast<int>(thread_index() % lanes);
  const bool is_used = k < sddmm.entries;
  float total = 0;
  if (is_used) {
    const auto start = [&](const int64_t* index) {
      return (index[sddmm.entry(k)] * sddmm.heads + head) * sddmm.width;
    };
    const T* a = static_cast<const T*>(sddmm.a) + start(sddmm.row);
    const T* b = static_cast<const T*>(sddmm.b) + start(sddmm.column);
    for (int64_t first = lane * N; first < sddmm.width; first += lanes * N) {
      const Pack<float, N> left = load_pack<float, N>(a + first);
      const Pack<float, N> right = load_pack<float, N>(b + first);
      GNN_UNROLL
      for (int i = 0; i < N; ++i) total += left.at[i] * right.at[i];
    }
  }
  total = warp_reduce(total, lanes, functor::Add());
  if (is_used && lane == 0) {
    store_as(sddmm.out, sddmm.out_dtype, sddmm.place(k) * sddmm.heads + head, total);
  }
}

}  // namespace

void SddmmKernel::run_cuda() const {
  with_float_storage(dtype, [&]<class T>() {
    with_widest_pack<T>(
        width,
        [&]<int N>() {
          const int lanes = lanes_for(width / N);
          launch(sddmm_kernel<T, N>, entries * heads * lanes, *this, lanes);
        },
        a, b);
  });
}

}  // namespace gnn::detail
