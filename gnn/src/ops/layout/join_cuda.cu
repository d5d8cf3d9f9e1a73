// A thread moves one pack of a row of the part that blockIdx.y names.

#include "gnn/internal/backend/launch.cuh"
#include "gnn/src/ops/layout/join_kernel.h"

namespace gnn::detail {
namespace {

template <int Bytes>
__global__ void __launch_bounds__(kBlockThreads)
    join_kernel(const __grid_constant__ JoinKernel join) {
  using Piece = Pack<char, Bytes>;
  const JoinKernel::Part& part = join.parts[blockIdx.y];
  const int64_t pieces = part.row_bytes / Bytes;
  const int64_t row = thread_index() / pieces;
  if (row >= join.rows) return;
  auto* to = reinterpret_cast<Piece*>(join.out + row * join.row_bytes + part.first_byte);
  to[thread_index() % pieces] = reinterpret_cast<const Piece*>(part.data)[thread_index()];
}

}  // namespace

void JoinKernel::run_cuda() const {
  // A pack must divide every size, place and address.
  int64_t all_bits = row_bytes, widest = 0;
  for (int i = 0; i < size; ++i) {
    const auto misalignment = static_cast<int64_t>(reinterpret_cast<uintptr_t>(parts[i].data) % 16);
    all_bits |= parts[i].row_bytes | parts[i].first_byte | misalignment;
    if (parts[i].row_bytes > widest) widest = parts[i].row_bytes;
  }
  with_widest_pack<char>(
      all_bits,
      [&]<int Bytes>() { launch_layers(join_kernel<Bytes>, rows * (widest / Bytes), size, *this); },
      out);
}

}  // namespace gnn::detail
