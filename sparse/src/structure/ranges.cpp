#include "sparse/internal/ranges.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/indexing/index_kernel.h"

namespace gnn::detail {

Tensor offsets_of(const Tensor& lengths) {
  const Device device = lengths.device();
  const Tensor terms = cat({zeros({1}, DType::Int64, device), lengths.to(DType::Int64)});
  Tensor offsets = empty(terms.shape(), DType::Int64, device);
  run(device,
      ScanKernel{device, address<int64_t>(terms), terms.numel(), address<int64_t>(offsets)});
  return offsets;
}

Tensor range_of_each(std::string_view op, const Tensor& offsets) {
  const auto count = offsets[-1].item<int64_t>();
  GNN_CHECK(count <= kMaxIndex, op, "{} entries are past the limit of 2^31 - 1", count);
  const Tensor ranges = empty({count}, DType::Int64, offsets.device());
  if (count > 0) {
    run(offsets.device(), RangeOfEachKernel{address<int64_t>(offsets), offsets.numel() - 1, count,
                                            address<int64_t>(ranges)});
  }
  return freeze(ranges);
}

Members members_of(std::string_view op, const Groups& groups, const Tensor& chosen) {
  const Tensor offsets = offsets_of(take_rows(groups.lengths(), chosen));
  const Tensor choice = range_of_each(op, offsets);
  const Tensor shifts = take_rows(groups.offsets(), chosen) - offsets.slice(0, 0, -1);
  const Tensor sorted = arange(choice.numel(), chosen.device()) + take_rows(shifts, choice);
  if (!groups.order().defined()) return {choice, freeze(sorted)};
  return {choice, freeze(take_rows(groups.order(), sorted).to(DType::Int64))};
}

}  // namespace gnn::detail
