#include <gnn/core/guards.h>
#include <gnn/layers/global_pool.h>
#include <gnn/layers/mlp.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>
#include <gnn/ops/softmax.h>
#include <gnn/sparse/scatter.h>

#include "gnn/internal/ops/copy.h"
#include "layers/src/layer_checks.h"

namespace gnn {
namespace {

using namespace detail;

Tensor pool(std::string_view op, Reduce reduce, const Tensor& x, const Tensor& batch,
            std::optional<int64_t> size) {
  require_batch(op, x, batch);
  if (batch.defined()) {
    // As sum() and mean() do: a large graph's sum may not fit in half.
    const bool upcasts = precision_settings().autocast && reduce != Reduce::Max && x.is_floating();
    return scatter(upcasts ? upcast(x) : x, batch, {.dim_size = size, .reduce = reduce});
  }
  GNN_CHECK(size.value_or(1) == 1, op, "with no batch there is one graph, but size is {}",
            size.value_or(1));
  if (reduce == Reduce::Sum || x.size(0) == 0) return sum(x, 0, /*keepdim=*/true);
  return reduce == Reduce::Mean ? mean(x, 0, /*keepdim=*/true) : amax(x, 0, /*keepdim=*/true);
}

// PyG files an MLP under another name than any other network.
bool is_mlp(const FeatureLayerPtr& network) {
  return dynamic_cast<const MLP*>(network.get()) != nullptr;
}

}  // namespace

Tensor global_add_pool(const Tensor& x, const Tensor& batch, std::optional<int64_t> size) {
  return pool("global_add_pool", Reduce::Sum, x, batch, size);
}

Tensor global_mean_pool(const Tensor& x, const Tensor& batch, std::optional<int64_t> size) {
  return pool("global_mean_pool", Reduce::Mean, x, batch, size);
}

Tensor global_max_pool(const Tensor& x, const Tensor& batch, std::optional<int64_t> size) {
  return pool("global_max_pool", Reduce::Max, x, batch, size);
}

AttentionalAggregation::AttentionalAggregation(const FeatureLayerPtr& gate_network,
                                               const FeatureLayerPtr& network)
    : gate_nn(adopt(is_mlp(gate_network) ? "gate_mlp" : "gate_nn", gate_network)),
      nn(network ? &adopt(is_mlp(network) ? "mlp" : "nn", network) : nullptr) {}

Tensor AttentionalAggregation::forward(const Tensor& x, const Tensor& batch,
                                       std::optional<int64_t> size) const {
  constexpr std::string_view kOp = "AttentionalAggregation";
  require_channels(kOp, x, kAnyChannels);
  require_batch(kOp, x, batch);
  const Tensor gate = upcast(gate_nn(x, batch));
  const Tensor values = nn != nullptr ? (*nn)(x, batch) : x;
  const Tensor shares =
      batch.defined() ? scatter_softmax(gate, batch, {.dim_size = size}) : softmax(gate, 0);
  return pool(kOp, Reduce::Sum, shares * values, batch, size).to(values.dtype());
}

}  // namespace gnn
