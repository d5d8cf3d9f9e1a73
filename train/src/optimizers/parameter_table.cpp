#include "train/src/optimizers/parameter_table.h"

#include "gnn/internal/core/tensor_impl.h"

namespace gnn::detail {

std::vector<ParameterBatch> ParameterTable::batches_of(
    const std::vector<TrainedParameter>& parameters, Device device) {
  std::vector<ParameterBatch> batches(1);
  std::vector<ParameterView> views;
  views.reserve(parameters.size());
  int row_sparse = 0;
  for (const auto& [view, is_row_sparse, grad, slot] : parameters) {
    if (batches.back().size == ParameterBatch::kCapacity ||
        (is_row_sparse && row_sparse == ParameterBatch::kRowSparseCapacity)) {
      batches.emplace_back();
      row_sparse = 0;
    }
    ParameterBatch& batch = batches.back();
    const int i = batch.size++;
    const int64_t count = grad.defined() ? grad.rows.numel() : 0;
    batch.grads[i] = address(grad.rows);
    batch.grad_dtypes[i] = grad.defined() ? grad.rows.dtype() : ParameterBatch::kNoGradient;
    batch.first_tile[i + 1] =
        batch.first_tile[i] + static_cast<int32_t>(ceil_div(count, ParameterBatch::kTileSize));
    batch.grad_count += count;
    batch.grad_bytes += count * static_cast<int64_t>(size_of(batch.grad_dtypes[i]));
    views.push_back(view);
    if (!is_row_sparse) continue;
    views.back().rows_slot = row_sparse;
    batch.rows[row_sparse++] = {address<int64_t>(grad.row_ids), count};
  }
  const ParameterView* next = store(std::move(views), device);
  for (ParameterBatch& batch : batches) {
    batch.views = next;
    next += batch.size;
  }
  return batches;
}

const ParameterView* ParameterTable::store(std::vector<ParameterView> views, Device device) {
  if (views != views_) on_gpu_ = {};
  views_ = std::move(views);
  if (!device.is_cuda() || views_.empty()) return views_.data();
  if (!on_gpu_.defined() || on_gpu_.device() != device) {
    const auto words =
        static_cast<int64_t>(views_.size() * sizeof(ParameterView) / sizeof(int64_t));
    on_gpu_ = from_blob(views_.data(), {words}, DType::Int64).to(device);
  }
  return address<ParameterView>(on_gpu_);
}

}  // namespace gnn::detail
