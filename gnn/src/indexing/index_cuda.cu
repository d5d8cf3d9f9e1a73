#include "gnn/internal/backend/launch.cuh"
#include "gnn/internal/indexing/index_kernel.h"
#include "gnn/src/indexing/sort_kernel.h"

namespace gnn::detail {
namespace {

// Looking first spares all threads but a few their turn at one address.
__device__ __forceinline__ void raise_flag(int32_t* flag) {
  if (*flag == 0) atomicAdd(flag, 1);
}

__global__ void __launch_bounds__(kBlockThreads)
    check_index_kernel(const __grid_constant__ CheckIndexKernel check) {
  const int64_t i = thread_index();
  if (i >= check.count) return;
  const CheckIndexKernel::Side& side = check.sides[blockIdx.y];
  const auto value = load_as<int64_t>(side.given, side.dtype, i * side.stride);
  if (side.copy != nullptr) side.copy[i] = value;
  if (value < 0 || value >= side.size) {
    return raise_flag(side.findings + CheckIndexKernel::kOutside);
  }
  if (i > 0 && value < load_as<int64_t>(side.given, side.dtype, (i - 1) * side.stride)) {
    raise_flag(side.findings + CheckIndexKernel::kUnsorted);
  }
  if (side.counter_count == 0) return;
  const int32_t before =
      atomicAdd(side.counters + static_cast<int32_t>(value) % side.counter_count, 1);
  if (before == 0 || before % check.chunk != 0) return;
  // This member opens a chunk. If that is the group's second, the first counts from now on too.
  const bool turns_long = before == check.chunk;
  if (turns_long) atomicAdd(side.findings + CheckIndexKernel::kLongGroups, 1);
  atomicAdd(side.findings + CheckIndexKernel::kChunks, turns_long ? 2 : 1);
}

}  // namespace

void CheckIndexKernel::run_cuda() const {
  launch_layers(check_index_kernel, count, side_count, *this);
}

void DivisorsKernel::run_cuda() const { launch_each(groups, *this); }
void CountChunksKernel::run_cuda() const { launch_each(rows.count, *this); }
void ListChunksKernel::run_cuda() const { launch_each(rows.count, *this); }
void SortColumnsKernel::run_cuda() const { launch_each(count, *this); }
void RangeOfEachKernel::run_cuda() const { launch_each(count, *this); }

void UnsortKernel::run_cuda() const { launch_each(count, *this); }
void SearchKernel::run_cuda() const { launch_each(count, *this); }

}  // namespace gnn::detail
