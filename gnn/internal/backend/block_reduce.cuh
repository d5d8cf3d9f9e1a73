#pragma once

// Reductions over a block, and over a whole grid within one launch. A State is a struct of floats
// whose zero bytes are the identity, with `State joined(const State&) const`. States are joined in
// a fixed order, so a result does not depend on the order in which blocks run.

#include "gnn/internal/backend/grid.h"
#include "gnn/internal/backend/launch.cuh"

namespace gnn::detail {

template <int N>
struct Sums {
  float at[N];

  __device__ __forceinline__ Sums joined(const Sums& other) const {
    Sums both;
    GNN_UNROLL
    for (int i = 0; i < N; ++i) both.at[i] = at[i] + other.at[i];
    return both;
  }
};

/// Joins the states of the threads that agree in `threadIdx.x % lanes`, for a power of two `lanes`.
/// The whole block must call it.
template <class State>
__device__ __forceinline__ State block_reduce(State state, int lanes = 1) {
  __shared__ State states[kBlockThreads];
  const int thread = static_cast<int>(threadIdx.x);
  states[thread] = state;
  __syncthreads();
  for (int half = kBlockThreads / 2; half >= lanes; half /= 2) {
    if (thread < half) states[thread] = states[thread].joined(states[thread + half]);
    __syncthreads();
  }
  state = states[thread % lanes];
  __syncthreads();
  return state;
}

/// Whether the caller is the last of `arrivals` to pass this counter, which is then zero again. The
/// last one sees all that the others wrote before, if it reads with load_fresh.
__device__ __forceinline__ bool arrives_last(unsigned* counter, unsigned arrivals) {
  __threadfence();
  if (atomicAdd(counter, 1U) + 1 < arrivals) return false;
  *counter = 0;
  __threadfence();
  return true;
}

/// Reads past L1, which does not see other blocks' writes.
template <class State>
__device__ __forceinline__ State load_fresh(const float* from) {
  constexpr int kFloats = sizeof(State) / sizeof(float);
  float values[kFloats];
  GNN_UNROLL
  for (int i = 0; i < kFloats; ++i) values[i] = static_cast<const volatile float*>(from)[i];
  State state;
  memcpy(&state, values, sizeof state);
  return state;
}

/// block_reduce over all blocks of one layer of the grid. True in the `lanes` threads that then
/// hold the results in `state`.
template <class State>
__device__ __forceinline__ bool grid_reduce(State& state, int lanes, const GridScratch& scratch) {
  constexpr int kFloats = sizeof(State) / sizeof(float);
  __shared__ bool is_last;
  const int thread = static_cast<int>(threadIdx.x);
  state = block_reduce(state, lanes);
  if (gridDim.x == 1) return thread < lanes;
  const int64_t count = int64_t{gridDim.x} * lanes;
  float* partials = scratch.partials + blockIdx.y * count * kFloats;
  if (thread < lanes) {
    reinterpret_cast<State*>(partials)[int64_t{blockIdx.x} * lanes + thread] = state;
    __threadfence();
  }
  __syncthreads();
  if (thread == 0) is_last = arrives_last(scratch.counters + blockIdx.y, gridDim.x);
  __syncthreads();
  if (!is_last) return false;
  state = {};
  for (int64_t i = thread; i < count; i += kBlockThreads) {
    state = state.joined(load_fresh<State>(partials + i * kFloats));
  }
  state = block_reduce(state, lanes);
  return thread < lanes;
}

/// A thread of a kernel that reduces the columns of a matrix. It owns one pack of columns in every
/// `row_step`-th row, and layers of the grid lie side by side.
struct ColumnThread {
  int64_t pack, first_row, row_step;

  __device__ __forceinline__ explicit ColumnThread(int lanes)
      : pack(int64_t{blockIdx.y} * lanes + threadIdx.x % lanes),
        first_row(thread_index() / lanes),
        row_step(int64_t{gridDim.x} * kBlockThreads / lanes) {}
};

/// Launches kernel(arguments, lanes), for ColumnThreads over rows of `packs` packs.
template <class Arguments>
void launch_columns(void (*kernel)(Arguments, int), int64_t packs, const GridScratch& scratch,
                    const Arguments& arguments) {
  const int lanes = lanes_for(packs);
  launch_layers(kernel, int64_t{scratch.blocks} * kBlockThreads,
                static_cast<int>(ceil_div(packs, lanes)), arguments, lanes);
}

}  // namespace gnn::detail
