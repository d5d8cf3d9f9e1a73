#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>
#include <gnn/train/metrics.h>

#include "gnn/src/core/tensor_impl.h"

namespace gnn {

double accuracy(const Tensor& scores, const Tensor& labels) {
  GNN_CHECK(scores.dim() == 2 && scores.size(0) > 0 && labels.shape() == Shape{scores.size(0)} &&
                is_integer(labels.dtype()),
            "accuracy",
            "needs scores [n, classes] and integer labels [n], with n > 0, got {} and {}",
            detail::describe(scores), detail::describe(labels));
  const auto right = sum(argmax(scores, 1) == labels).item<int64_t>();
  return static_cast<double>(right) / static_cast<double>(labels.numel());
}

}  // namespace gnn
