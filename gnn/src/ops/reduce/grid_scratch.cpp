#include "gnn/internal/ops/grid_scratch.h"

#include <gnn/ops/factories.h>

#include <bit>

#include "gnn/internal/backend/scalars.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn::detail {

Tensor arrival_counters(Device device, int64_t count) {
  // Kernels on one stream run one after another, so they can share the counters.
  thread_local Tensor counters;
  thread_local void* stream = nullptr;
  const auto fits = [&](const Tensor& held) {
    return held.defined() && held.device() == device && held.numel() >= count;
  };
  const auto cleared = [&] {
    const auto size = static_cast<int64_t>(std::bit_ceil<uint64_t>(std::max<int64_t>(count, 64)));
    return zeros({size}, DType::Int32, device);
  };
  if (CaptureLog* log = capture_log()) {
    // A graph may be replayed on any stream, so it keeps those of the eager step before it.
    if (!log->counters.defined()) log->counters = std::exchange(counters, {});
    if (!fits(log->counters)) log->counters = cleared();
    return log->counters;
  }
  if (is_capturing()) return cleared();
  if (!fits(counters) || stream != current_stream()) {
    counters = cleared();
    stream = current_stream();
  }
  return counters;
}

ColumnScratch::ColumnScratch(Device device, int64_t rows, int64_t columns, int floats_per_column) {
  if (!device.is_cuda()) return;
  GNN_CHECK(columns <= kMaxColumns, "cuda", "{} columns are past the limit of {}", columns,
            kMaxColumns);
  // Enough blocks to fill the device, and few enough for the last one to join them soon.
  constexpr int64_t kElementsPerBlock = 2048, kMaxBlocks = 1024, kLayerColumns = 128;
  const int64_t layers = ceil_div(columns, kLayerColumns);
  blocks_ = static_cast<int>(
      std::clamp<int64_t>(ceil_div(rows * std::min(columns, kLayerColumns), kElementsPerBlock), 1,
                          ceil_div(kMaxBlocks, layers)));
  if (blocks_ == 1 || floats_per_column == 0) return;
  partials_ = empty({blocks_, layers * kLayerColumns, floats_per_column}, DType::Float32, device);
  counters_ = arrival_counters(device, ceil_div(columns, 32));
}

GridScratch ColumnScratch::view() const {
  const auto place = [](const Tensor& tensor) {
    return tensor.defined() ? const_cast<void*>(tensor.raw_data()) : nullptr;
  };
  return {static_cast<float*>(place(partials_)), static_cast<unsigned*>(place(counters_)), blocks_};
}

}  // namespace gnn::detail
