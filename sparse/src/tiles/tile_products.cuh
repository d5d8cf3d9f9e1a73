#pragma once

// The products of one tile on a GPU. All threads of the block call them, and each ends with no
// barrier.

#include <mma.h>

#include "gnn/internal/backend/launch.cuh"
#include "sparse/src/tiles/tile_kernel.h"

namespace gnn::detail {

/// A block computes 64 × 64 results at a time, and each thread 4 × 4 of those, 16 apart.
template <class T>
struct RegisterBlock {
  static constexpr int kSide = 64, kApart = 16, kOwn = kSide / kApart;

  int row, column;
  T sums[kOwn][kOwn] = {};

  __device__ RegisterBlock(int first_row, int first_column)
      : row(first_row + static_cast<int>(threadIdx.x) / kApart),
        column(first_column + static_cast<int>(threadIdx.x) % kApart) {}

  /// Adds left(row, k) right(k, column) for k in [begin, end).
  template <class Left, class Right>
  __device__ __forceinline__ void add(int rows, int columns, int begin, int end, const Left& left,
                                      const Right& right) {
    if (row >= rows || column >= columns) return;
    for (int k = begin; k < end; ++k) {
      T across[kOwn];
      GNN_UNROLL
      for (int c = 0; c < kOwn; ++c)
        across[c] = column + c * kApart < columns ? right(k, column + c * kApart) : T(0);
      GNN_UNROLL
      for (int r = 0; r < kOwn; ++r) {
        if (row + r * kApart >= rows) break;
        const T down = left(row + r * kApart, k);
        GNN_UNROLL
        for (int c = 0; c < kOwn; ++c) sums[r][c] += down * across[c];
      }
    }
  }

  template <class Store>
  __device__ __forceinline__ void finish(int rows, int columns, const Store& store) const {
    GNN_UNROLL
    for (int i = 0; i < kOwn * kOwn; ++i) {
      const int r = row + i / kOwn * kApart, c = column + i % kOwn * kApart;
      if (r < rows && c < columns) store(r, c, sums[i / kOwn][i % kOwn]);
    }
  }
};

/// A Product or an Outer, with its operands as matrices of `rows` rows.
template <class T>
struct BlockProducts {
  const TileInstruction& step;
  int rows;
  const T *a, *b;
  T *out, *staging;

  __device__ __forceinline__ void store_result(int row, int column, T total) const {
    const int place = row * step.of.count + column;
    if (b != nullptr) total += b[step.shared_inputs != 0 ? column : place];
    out[place] = step.applies_relu ? functor::Relu()(total) : total;
  }

  /// The weight passes through `staging` in pieces of 32 × 64.
  __device__ void multiply() const {
    constexpr int kSide = RegisterBlock<T>::kSide, kDepth = 32, kLeading = kSide + 1;
    static_assert(kDepth * kLeading <= TileKernel::kWeightPiece);
    const int count = step.of.count, inner = step.of.inner;
    for (int first_row = 0; first_row < rows; first_row += kSide) {
      for (int first = 0; first < count; first += kSide) {
        RegisterBlock<T> block(first_row, first);
        for (int begin = 0; begin < inner; begin += kDepth) {
          __syncthreads();
          for (int i = static_cast<int>(threadIdx.x); i < kDepth * kSide; i += kBlockThreads) {
            // Neighbouring threads read neighbouring weights.
            const int k = step.is_transposed ? i / kSide : i % kDepth;
            const int c = step.is_transposed ? i % kSide : i / kDepth;
            if (begin + k >= inner || first + c >= count) continue;
            const int64_t place = step.is_transposed
                                      ? int64_t{begin + k} * step.of.shift + first + c
                                      : int64_t{first + c} * step.of.shift + begin + k;
            staging[k * kLeading + c] = load_as<T>(step.of.data, step.dtype, place);
          }
          __syncthreads();
          block.add(
              rows, count, begin, smaller(begin + kDepth, inner),
              [&](int row, int k) { return a[row * inner + k]; },
              [&](int k, int column) { return staging[(k - begin) * kLeading + column - first]; });
        }
        block.finish(rows, count, [&](int r, int c, T total) { store_result(r, c, total); });
      }
    }
  }

  /// out = aᵀ b, or += that.
  __device__ void add_outer_products(bool adds) const {
    constexpr int kSide = RegisterBlock<T>::kSide;
    const int count = step.of.count, inner = step.of.inner;
    for (int first_row = 0; first_row < count; first_row += kSide) {
      for (int first = 0; first < inner; first += kSide) {
        RegisterBlock<T> block(first_row, first);
        block.add(
            count, inner, 0, rows, [&](int row, int k) { return a[k * count + row]; },
            [&](int k, int column) { return b[k * inner + column]; });
        block.finish(count, inner, [&](int r, int c, T total) {
          T& sum = out[r * step.of.shift + c];
          sum = adds ? sum + total : total;
        });
      }
    }
  }
};

/// The same on tensor cores, for widths that are multiples of 16. `H` is CUDA's half type, and
/// `Stored` ours. Each warp takes 16 × 16 results at a time.
template <class H, class Stored>
struct TensorCoreProducts {
  static constexpr int kSide = 16, kWarps = kBlockThreads / kWarpLanes;
  /// Keeps the rows of a staged operand in different banks.
  static constexpr int kPadding = 8;

  template <class Use, class Layout>
  using Factor = nvcuda::wmma::fragment<Use, kSide, kSide, kSide, H, Layout>;
  using Sums = nvcuda::wmma::fragment<nvcuda::wmma::accumulator, kSide, kSide, kSide, float>;

  const BlockProducts<float>& of;

  __device__ int whole_rows() const { return (of.rows + kSide - 1) / kSide * kSide; }

  /// Rounds an operand into `to`, with zeros up to whole_rows(). Returns the place after it.
  __device__ H* stage(const float* from, int width, H* to) const {
    for (int i = static_cast<int>(threadIdx.x); i < whole_rows() * width; i += kBlockThreads) {
      reinterpret_cast<Stored*>(to)[i + i / width * kPadding] =
          Stored(i < of.rows * width ? from[i] : 0.0F);
    }
    return to + whole_rows() * (width + kPadding);
  }

  template <class WeightLayout>
  __device__ void multiply() const {
    using namespace nvcuda::wmma;
    const TileOperands& shape = of.step.of;
    H* left = reinterpret_cast<H*>(of.staging);
    stage(of.a, shape.inner, left);
    __syncthreads();
    const int across = shape.count / kSide, leading = shape.inner + kPadding;
    const bool by_rows = std::is_same_v<WeightLayout, row_major>;
    for (int i = static_cast<int>(threadIdx.x) / kWarpLanes; i < whole_rows() / kSide * across;
         i += kWarps) {
      const int row = i / across * kSide, column = i % across * kSide;
      Sums sums;
      fill_fragment(sums, 0.0F);
      for (int k = 0; k < shape.inner; k += kSide) {
        Factor<matrix_a, row_major> x;
        Factor<matrix_b, WeightLayout> weight;
        const int64_t place =
            by_rows ? int64_t{k} * shape.shift + column : int64_t{column} * shape.shift + k;
        load_matrix_sync(x, left + row * leading + k, leading);
        load_matrix_sync(weight, static_cast<const H*>(shape.data) + place, shape.shift);
        mma_sync(sums, x, weight, sums);
      }
      store_matrix_sync(of.out + row * shape.count + column, sums, shape.count, mem_row_major);
      __syncwarp();
      for (int j = static_cast<int>(threadIdx.x) % kWarpLanes; j < kSide * kSide; j += kWarpLanes) {
        const int r = row + j / kSide, c = column + j % kSide;
        if (r < of.rows) of.store_result(r, c, of.out[r * shape.count + c]);
      }
    }
  }

  __device__ void add_outer_products(bool adds) const {
    using namespace nvcuda::wmma;
    const TileOperands& shape = of.step.of;
    H* left = reinterpret_cast<H*>(of.staging);
    H* right = stage(of.a, shape.count, left);
    stage(of.b, shape.inner, right);
    __syncthreads();
    const int across = shape.inner / kSide;
    for (int i = static_cast<int>(threadIdx.x) / kWarpLanes; i < shape.count / kSide * across;
         i += kWarps) {
      const int row = i / across * kSide, column = i % across * kSide;
      float* place = of.out + row * shape.shift + column;
      Sums sums;
      adds ? load_matrix_sync(sums, place, shape.shift, mem_row_major) : fill_fragment(sums, 0.0F);
      for (int k = 0; k < whole_rows(); k += kSide) {
        Factor<matrix_a, col_major> x;
        Factor<matrix_b, row_major> y;
        load_matrix_sync(x, left + k * (shape.count + kPadding) + row, shape.count + kPadding);
        load_matrix_sync(y, right + k * (shape.inner + kPadding) + column, shape.inner + kPadding);
        mma_sync(sums, x, y, sums);
      }
      store_matrix_sync(place, sums, shape.shift, mem_row_major);
    }
  }

  __device__ void run(bool adds) const {
    if (of.step.op == TileOp::Outer) return add_outer_products(adds);
    of.step.is_transposed ? multiply<nvcuda::wmma::row_major>()
                          : multiply<nvcuda::wmma::col_major>();
  }
};

/// `adds` is for an Outer.
template <class T>
__device__ __noinline__ void run_product(const BlockProducts<T>& product, bool adds) {
  const TileInstruction& step = product.step;
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<T, float>) {
    if (step.uses_tensor_cores) {
      return step.dtype == DType::Float16
                 ? TensorCoreProducts<__half, Half>{product}.run(adds)
                 : TensorCoreProducts<__nv_bfloat16, BFloat16>{product}.run(adds);
    }
  }
#endif
  step.op == TileOp::Outer ? product.add_outer_products(adds) : product.multiply();
}

}  // namespace gnn::detail
