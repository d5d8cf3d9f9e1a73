#include <gnn/indexing/count.h>
#include <gnn/indexing/sampling.h>
#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/core/generator.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/random_kernel.h"

namespace gnn {

using namespace detail;

namespace {

/// float64, strictly between 0 and 1.
Tensor open_uniform(Shape shape, Device device) {
  return (randint(int64_t{1} << 52, std::move(shape), device).to(DType::Float64) + 0.5) * 0x1p-52;
}

}  // namespace

Tensor randint(int64_t low, int64_t high, Shape shape, Device device) {
  GNN_CHECK(low < high, "randint", "there is no integer in [{}, {})", low, high);
  Tensor out = empty(std::move(shape), DType::Int64, device);
  run(device, RandomIntegersKernel{next_random_key(), low, static_cast<uint64_t>(high) - low,
                                   address<int64_t>(out), out.numel()});
  return out;
}

Tensor randint(int64_t high, Shape shape, Device device) {
  return randint(0, high, std::move(shape), device);
}

Tensor randperm(int64_t count, Device device) {
  GNN_CHECK(count >= 0, "randperm", "the count is negative: {}", count);
  return argsort(randint(INT64_MAX, {count}, device));
}

Tensor multinomial(const Tensor& weights, int64_t num_samples, bool replacement) {
  constexpr std::string_view kOp = "multinomial";
  require_floating(kOp, weights);
  GNN_CHECK((weights.dim() == 1 || weights.dim() == 2) && weights.size(-1) > 0 && num_samples >= 0,
            kOp, "cannot draw {} from {}; it needs a vector or a matrix", num_samples,
            describe(weights));
  const Tensor shares = weights.detach().to(DType::Float64);
  Shape shape = weights.shape();
  shape.back() = num_samples;
  if (weights.numel() == 0) return empty(shape, DType::Int64, weights.device());
  const Tensor largest = amax(shares, -1, true);
  const auto facts =
      stack({amin(shares), amax(largest), amin(sum(shares > 0, -1)).to(DType::Float64)})
          .to_vector<double>();
  GNN_CHECK(facts[0] >= 0 && facts[1] < INFINITY, kOp,
            "a weight in {} is negative, infinite or NaN", describe(weights));
  GNN_CHECK(facts[2] >= (replacement ? 1 : std::max<double>(1, static_cast<double>(num_samples))),
            kOp, "cannot draw {} {} replacement from a row with {} weights above 0", num_samples,
            replacement ? "with" : "without", facts[2]);
  // The order of the weights, each over an exponential number, is that of draws one after another.
  if (!replacement)
    return topk(log(shares) - log(-log(open_uniform(weights.shape(), weights.device()))),
                num_samples)
        .indices;
  const Tensor sums = cumsum(shares / largest, -1);
  return searchsorted(sums,
                      open_uniform(shape, weights.device()) * sums.slice(-1, -1, sums.size(-1)));
}

}  // namespace gnn
