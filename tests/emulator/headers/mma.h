#pragma once

// CUDA's warp matrix functions, for 16 × 16 × 16 products. Lane 0 holds each whole fragment.

#include "gnn/internal/backend/scalars.h"
#include "tests/emulator/cuda_language.h"

using __half = gnn::detail::Half;
using __nv_bfloat16 = gnn::detail::BFloat16;

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

template <class Use, int M, int N, int K, class T, class Layout = void>
struct fragment {
  static_assert(M == 16 && N == 16 && K == 16);
  float values[16][16];
};

/// The whole warp must arrive, and the memory must be aligned.
template <class T, class Body>
void for_each_element(T* memory, unsigned leading, bool by_columns, const Body& body) {
  emulator::require(reinterpret_cast<uintptr_t>(memory) % 32 == 0 && leading * sizeof(T) % 16 == 0,
                    "a fragment starts at a multiple of 32 bytes, and its rows at one of 16");
  __syncwarp();
  for (unsigned i = 0; i < 256 && emulator::own_lane() == 0; ++i) {
    const unsigned row = i / 16, column = i % 16;
    body(row, column, memory[by_columns ? column * leading + row : row * leading + column]);
  }
}

template <class Use, class T, class Layout>
void load_matrix_sync(fragment<Use, 16, 16, 16, T, Layout>& to, const T* memory, unsigned leading,
                      layout_t layout = std::is_same_v<Layout, col_major> ? mem_col_major
                                                                          : mem_row_major) {
  for_each_element(memory, leading, layout == mem_col_major,
                   [&](unsigned row, unsigned column, T value) {
                     to.values[row][column] = static_cast<float>(value);
                   });
}

using Sums = fragment<accumulator, 16, 16, 16, float>;

inline void store_matrix_sync(float* memory, const Sums& from, unsigned leading, layout_t layout) {
  for_each_element(
      memory, leading, layout == mem_col_major,
      [&](unsigned row, unsigned column, float& value) { value = from.values[row][column]; });
}

inline void fill_fragment(Sums& sums, float value) {
  for (int i = 0; i < 256 && emulator::own_lane() == 0; ++i) sums.values[i / 16][i % 16] = value;
}

template <class A, class B>
void mma_sync(Sums& out, const A& a, const B& b, const Sums& addend) {
  for (int i = 0; i < 256 && emulator::own_lane() == 0; ++i) {
    float total = addend.values[i / 16][i % 16];
    for (int k = 0; k < 16; ++k) total += a.values[i / 16][k] * b.values[k][i % 16];
    out.values[i / 16][i % 16] = total;
  }
}

}  // namespace nvcuda::wmma
