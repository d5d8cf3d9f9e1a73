#pragma once

#include <gnn/nn/parameter.h>

#include "train/src/optimizers/parameter_batch.h"

namespace gnn::detail {

struct TrainedParameter {
  ParameterView view;
  bool is_row_sparse;
  /// Undefined if it has none in this step. A dense one has no ids.
  RowSparseGrad grad;
  /// Its place among the optimizer's parameters.
  size_t slot;
};

/// Keeps parameters' views on a device, and sends them again only when one has changed.
class ParameterTable {
 public:
  /// At least one batch. They point into this table and into the gradients.
  std::vector<ParameterBatch> batches_of(const std::vector<TrainedParameter>& parameters,
                                         Device device);

 private:
  const ParameterView* store(std::vector<ParameterView> views, Device device);

  std::vector<ParameterView> views_;
  Tensor on_gpu_;
};

}  // namespace gnn::detail
