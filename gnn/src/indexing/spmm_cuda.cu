// A thread sums one pack of features over a row's entries. Of a long row's chunks, the one that
// ends last adds up all of them, in their order.

#include "gnn/internal/backend/block_reduce.cuh"
#include "gnn/internal/indexing/row_threads.cuh"
#include "gnn/internal/indexing/spmm_kernel.h"
#include "gnn/internal/ops/epilogue.cuh"
#include "gnn/src/indexing/spmm_double_kernel.h"

namespace gnn::detail {
namespace {

/// All that is decided once for the loop over entries, which then has no test and no 64-bit
/// product.
enum class Entries { OwnRows, Unweighted, Sorted, Ordered };

template <class T, int N, Entries Kind>
struct RowSum {
  const char* x;
  uint32_t row_bytes;
  const int32_t* columns;
  const float* weights;
  uint32_t heads;
  const int32_t* order;

  // All `Count` loads are in flight before the first is used.
  template <int Count>
  __device__ __forceinline__ void add(int32_t k, Pack<float, N>& sums) const {
    Pack<T, N> rows[Count];
    float factors[Count];
    GNN_UNROLL
    for (int e = 0; e < Count; ++e) {
      const auto column =
          static_cast<uint32_t>(Kind == Entries::OwnRows ? k + e : __ldg(columns + k + e));
      rows[e] = *reinterpret_cast<const Pack<T, N>*>(x + uint64_t{column} * row_bytes);
      if constexpr (Kind >= Entries::Sorted) {
        const auto place =
            static_cast<uint32_t>(Kind == Entries::Ordered ? __ldg(order + k + e) : k + e);
        factors[e] = __ldg(weights + uint64_t{place} * heads);
      } else {
        factors[e] = 1;
      }
    }
    GNN_UNROLL
    for (int e = 0; e < Count; ++e) {
      GNN_UNROLL
      for (int i = 0; i < N; ++i) sums.at[i] += factors[e] * convert<float>(rows[e].at[i]);
    }
  }

  __device__ __forceinline__ Pack<float, N> over(int32_t begin, int32_t end) const {
    constexpr int kInFlight = 4;
    Pack<float, N> sums = {};
    int32_t k = begin;
    GNN_NO_UNROLL
    for (; k <= end - kInFlight; k += kInFlight) add<kInFlight>(k, sums);
    GNN_NO_UNROLL
    for (; k < end; ++k) add<1>(k, sums);
    return sums;
  }
};

template <class T, int N>
__device__ __forceinline__ Pack<float, N> sum_entries(const SpmmKernel& spmm,
                                                      const RowThread& thread) {
  const EntryWeights& weights = spmm.weights;
  const int64_t feature = thread.pack * N;
  // With no rows, x has no address to add to.
  const int64_t start = spmm.x != nullptr ? feature * spmm.x_strides[1] : 0;
  const auto* x = reinterpret_cast<const char*>(static_cast<const T*>(spmm.x) + start);
  const auto row_bytes = static_cast<uint32_t>(spmm.x_strides[0] * sizeof(T));
  const int32_t* columns = spmm.csr.columns;
  if (columns == nullptr)
    return RowSum<T, N, Entries::OwnRows>{x, row_bytes}.over(thread.begin, thread.end);
  if (weights.values == nullptr) {
    return RowSum<T, N, Entries::Unweighted>{x, row_bytes, columns}.over(thread.begin, thread.end);
  }
  const auto heads = static_cast<uint32_t>(weights.heads);
  const float* own = weights.values + (heads > 1 ? feature / spmm.head_width() : 0);
  if (weights.order == nullptr) {
    return RowSum<T, N, Entries::Sorted>{x, row_bytes, columns, own, heads}.over(thread.begin,
                                                                                 thread.end);
  }
  return RowSum<T, N, Entries::Ordered>{x, row_bytes, columns, own, heads, weights.order}.over(
      thread.begin, thread.end);
}

/// Stores a chunk's sums. If they complete a long row, returns it with its totals in `sums`; else
/// -1.
template <int N>
__device__ __forceinline__ int64_t reduce_chunks(const SpmmKernel& spmm, const RowThread& thread,
                                                 Pack<float, N>& sums) {
  const CsrView& csr = spmm.csr;
  const int64_t packs = ceil_div(spmm.width, N);
  float* partials = spmm.partial_sums + thread.pack * N;
  store_pack(partials + thread.item * packs * N, sums);
  const int32_t slot = csr.slot_of_chunk(thread.item);
  const int32_t begin = csr.first_chunk[slot], end = csr.first_chunk[slot + 1];
  if (!arrives_last(spmm.counters + slot * packs + thread.pack, end - begin)) return -1;
  sums = {};
  for (int64_t chunk = begin; chunk < end; ++chunk) {
    const auto part = load_fresh<Sums<N>>(partials + chunk * packs * N);
    GNN_UNROLL
    for (int i = 0; i < N; ++i) sums.at[i] += part.at[i];
  }
  return csr.long_row[slot];
}

template <class T, int N>
__global__ void __launch_bounds__(kBlockThreads) spmm_kernel(SpmmKernel spmm, int lanes) {
  const RowThread thread = row_thread(spmm.csr, ceil_div(spmm.width, N), lanes);
  if (!thread.has_work) return;
  Pack<float, N> sums = sum_entries<T, N>(spmm, thread);
  const int64_t row = thread.is_chunk ? reduce_chunks(spmm, thread, sums) : thread.item;
  if (row < 0) return;
  if (spmm.mean) {
    const float divisor = spmm.divisor(spmm.csr.length(row));
    GNN_UNROLL
    for (int i = 0; i < N; ++i) sums.at[i] /= divisor;
  }

  const Pack<T, N> values = convert_pack<T>(sums);
  const int64_t feature = thread.pack * N, first = row * spmm.width + feature;
  T* out = static_cast<T*>(spmm.out);
  if (spmm.width % N == 0 && !spmm.transposes_out) {
    *reinterpret_cast<Pack<T, N>*>(out + first) =
        with_epilogue(spmm.epilogue, values, first, feature);
    return;
  }
  GNN_NO_UNROLL
  for (int i = 0; i < N && feature + i < spmm.width; ++i) {
    Pack<T, 1> value = {values.at[0]};
    GNN_UNROLL
    for (int j = 1; j < N; ++j) value.at[0] = j == i ? values.at[j] : value.at[0];
    out[spmm.transposes_out ? (feature + i) * spmm.csr.rows + row : first + i] =
        with_epilogue(spmm.epilogue, value, first + i, feature + i).at[0];
  }
}

/// Tiles the features so that those being gathered fit half of L2, if a tile is then a cache line
/// or more. That is some 24 MB on the data-centre GPUs since Ampere.
int64_t tile_lanes(int64_t x_rows, int64_t pack_bytes) {
  constexpr int64_t kHalfOfL2 = int64_t{24} << 20, kLine = 128;
  if (x_rows * kLine > 2 * kHalfOfL2) return kMaxRowLanes;
  const int64_t lines = kHalfOfL2 / (x_rows * kLine + 1);
  return smaller(kMaxRowLanes, (lines > 0 ? lines : 1) * kLine / pack_bytes);
}

}  // namespace

void SpmmKernel::run_cuda() const {
  with_float_storage(dtype, [&]<class T>() {
    // Padded rows are loaded in whole packs, whatever their width.
    const int64_t packed = x_strides[1] != 1       ? 1
                           : x_strides[0] != width ? x_strides[0]
                                                   : head_width();
    with_widest_pack_for<T>(
        epilogue, packed,
        [&]<int N>() {
          launch_rows(spmm_kernel<T, N>, csr, ceil_div(width, N), *this,
                      tile_lanes(x_rows, N * sizeof(T)));
        },
        x, out);
  });
}

void DoubleSpmmKernel::run_cuda() const { launch_each(csr.rows * width, *this); }

}  // namespace gnn::detail
