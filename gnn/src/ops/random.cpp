#include "gnn/src/ops/random.h"

#include <gnn/autograd/record.h>

#include "gnn/src/backend/dispatch.h"
#include "gnn/src/core/generator.h"
#include "gnn/src/core/tensor_impl.h"
#include "gnn/src/ops/copy.h"
#include "gnn/src/ops/in_place.h"
#include "gnn/src/ops/random_kernel.h"

namespace gnn {
namespace {

using namespace detail;

Tensor draw(Shape shape, Device device, bool normal, int64_t first = 0) {
  Tensor out = empty(std::move(shape), DType::Float32, device);
  run(device, RandomKernel{next_random_key(), normal, address<float>(out), out.numel(), first});
  return out;
}

Tensor drop(const Tensor& x, double p, const RandomKey& key) {
  const Tensor out = empty(x.shape(), x.dtype(), x.device());
  drop_into(out, packed(x), p, key);
  return record("dropout", out, {{x, [=](const Tensor& grad) { return drop(grad, p, key); }}});
}

}  // namespace

float detail::drop_into(const Tensor& out, const Tensor& x, double p, const RandomKey& key) {
  const float scale = p < 1 ? static_cast<float>(1 / (1 - p)) : 0;
  run(x.device(),
      DropoutKernel{.key = key,
                    .drop_below = static_cast<uint32_t>(std::lround(p * 65536)),
                    .scale = scale,
                    .x = address(x),
                    .out = address(out),
                    .dtype = x.dtype(),
                    .count = x.numel()},
      updating(out, x));
  return scale;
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
  return training && p > 0 ? drop(x, p, next_random_key()) : x;
}

}  // namespace gnn
