// A thread moves one pack of a row: 16 bytes, or the most that the row's size and alignment allow.

#include "gnn/internal/backend/launch.cuh"
#include "gnn/src/indexing/gather_kernel.h"

namespace gnn::detail {
namespace {

template <int Bytes>
__global__ void gather_kernel(GatherKernel gather) {
  using Piece = Pack<char, Bytes>;
  const int64_t pieces = gather.row_bytes / Bytes;
  const int64_t row = thread_index() / pieces;
  if (row >= gather.rows) return;
  reinterpret_cast<Piece*>(gather.out)[thread_index()] =
      reinterpret_cast<const Piece*>(gather.source(row))[thread_index() % pieces];
}

template <class T>
struct OneElement {
  GatherElementsKernel of;

  __device__ void operator()(int64_t place) const {
    const int64_t first =
        place / (of.length * of.inner) * of.x_length * of.inner + place % of.inner;
    if (!of.copy<T>(place, first)) *of.is_outside = 1;
  }
};

}  // namespace

void GatherKernel::run_cuda() const {
  with_widest_pack<char>(
      row_bytes,
      [&]<int Bytes>() { launch(gather_kernel<Bytes>, rows * (row_bytes / Bytes), *this); }, x,
      out);
}

void GatherElementsKernel::run_cuda() const {
  with_element_type(dtype, [&]<class T>() { launch_each(count, OneElement<T>{*this}); });
}

}  // namespace gnn::detail
