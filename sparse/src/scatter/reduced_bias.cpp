#include "sparse/internal/reduced_bias.h"

#include <gnn/autograd/record.h>
#include <gnn/ops/arithmetic.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/copy.h"
#include "sparse/src/scatter/reduced_bias_kernel.h"

namespace gnn::detail {

Tensor add_reduced_bias(const Tensor& x, const Tensor& bias, const GroupsPtr& groups, Reduce reduce,
                        DType dtype) {
  require_floating("linear", bias);
  require_same_device("linear", x, bias);
  GNN_CHECK(bias.shape() == Shape{x.size(-1)}, "linear",
            "the bias, {}, must have one value for each of the weight's {} rows", describe(bias),
            x.size(-1));
  const auto times = [groups, reduce](int dims) {
    const Tensor members = groups->lengths();
    return as_column((reduce == Reduce::Mean ? members > 0 : members).to(DType::Float32), dims);
  };
  if (x.dtype() == DType::Float64) return (x + bias.to(x.dtype()) * times(x.dim())).to(dtype);
  const Tensor rows = contiguous(x), terms = contiguous(bias);
  const Tensor out = empty(x.shape(), dtype, x.device());
  if (out.numel() > 0) {
    run(x.device(), ReducedBiasKernel{.offsets = address<int32_t>(groups->offsets()),
                                      .mean = reduce == Reduce::Mean,
                                      .x = address(rows),
                                      .bias = address(terms),
                                      .out = address(out),
                                      .x_dtype = x.dtype(),
                                      .bias_dtype = bias.dtype(),
                                      .out_dtype = dtype,
                                      .count = out.numel(),
                                      .row_width = row_width(x.shape()),
                                      .features = bias.numel()});
  }
  const auto of_bias = [times](const Tensor& grad) { return grad * times(grad.dim()); };
  return record("linear", out, {{x, [](const Tensor& grad) { return grad; }}, {bias, of_bias}});
}

}  // namespace gnn::detail
