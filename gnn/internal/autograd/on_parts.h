#pragma once

#include <gnn/autograd/record.h>

namespace gnn::detail {

/// record(), where the result or an input is a part. The closures are given parts.
Tensor record_on_parts(std::string_view op, const Tensor& result, std::vector<Gradient> gradients);

/// backward(), which leaves each leaf this rank's share of its gradient. The caller has weighed the
/// loss, and sums the shares.
void backward_own_share(const Tensor& loss);

}  // namespace gnn::detail
