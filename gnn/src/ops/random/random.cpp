#include "gnn/internal/ops/random.h"

#include <gnn/autograd/record.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/core/generator.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/drop_rows.h"
#include "gnn/internal/ops/in_place.h"
#include "gnn/internal/ops/random_kernel.h"

namespace gnn {
namespace {

using namespace detail;

Tensor draw(Shape shape, Device device, bool normal, int64_t first = 0) {
  Tensor out = empty(std::move(shape), DType::Float32, device);
  run(device, RandomKernel{next_random_key(), normal, address<float>(out), out.numel(), first});
  return out;
}

}  // namespace

DropMask detail::next_drop_mask(double p) {
  const double scale = p < 1 ? 1 / (1 - p) : 0;
  return {next_random_key(), static_cast<uint32_t>(std::lround(p * 65536)),
          static_cast<float>(scale), scale};
}

Tensor detail::drop(const Tensor& x, const DropMask& mask) {
  if (const RowSetPtr rows = rows_of(x))
    return make_part(rows, drop_rows(local_rows(x), mask, rows->ids(x.device())));
  if (x.dtype() == DType::Float64) {
    const Tensor is_kept = drop(ones(x.shape(), DType::Float32, x.device()), mask) != 0;
    return x * is_kept * mask.exact_scale;
  }
  const Tensor values = contiguous(x);
  const Tensor out = empty(x.shape(), x.dtype(), x.device());
  run(x.device(), DropoutKernel{mask, address(values), address(out), x.dtype(), x.numel()});
  return record("dropout", out,
                {{x, [mask](const Tensor& grad) { return drop_in_place(grad, mask); }}});
}

Tensor detail::randn_rows(Shape shape, int64_t first_row) {
  const int64_t first = element_count(with_rows(shape, first_row));
  return draw(std::move(shape), Device::cpu(), true, first);
}

void manual_seed(uint64_t seed) { seed_generator(seed); }

Tensor rand(Shape shape, Device device) { return draw(std::move(shape), device, false); }
Tensor randn(Shape shape, Device device) { return draw(std::move(shape), device, true); }

Tensor dropout(const Tensor& x, double p, bool training) {
  require_floating("dropout", x);
  GNN_CHECK(p >= 0 && p <= 1, "dropout", "the probability {} is outside [0, 1]", p);
  return training && p > 0 ? drop(x, next_drop_mask(p)) : x;
}

}  // namespace gnn
