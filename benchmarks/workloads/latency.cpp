#include <fmt/core.h>
#include <gnn/core/memory.h>
#include <gnn/layers/conv/interaction_network.h>
#include <gnn/layers/explain.h>
#include <gnn/layers/mlp.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/random.h>

#include "benchmarks/layer_checks.h"
#include "benchmarks/limit.h"
#include "benchmarks/measure.h"

namespace gnn::bench {
namespace {

constexpr int64_t kNodes = 1000, kEdges = 8000, kWidth = 64, kLayers = 4;

struct Interactions : Module {
  Interactions() {
    const auto network = [] { return mlp({2 * kWidth, kWidth, kWidth}, {.norm = {}}); };
    for (int64_t i = 0; i < kLayers; ++i) {
      layers.push_back(&add<InteractionNetwork>(fmt::format("layers.{}", i), network(), network(),
                                                {.residual = true}));
    }
  }

  Tensor forward(Tensor x, const EdgeIndex& edges) const {
    for (const InteractionNetwork* layer : layers) x = layer->forward(x, edges);
    return x;
  }

  std::vector<const InteractionNetwork*> layers;
};

EdgeIndex new_graph(Device device) {
  return {(rand({2, kEdges}, device) * kNodes).to(DType::Int64), kNodes};
}

// A layer needs five products of a square matrix for each node: two for the edge network's first
// Linear, two for the node network's first, into which the edge network's second can be folded, and
// one for its second. Its weights are six such matrices.
TaskWork inference_work(DType dtype) {
  constexpr double kSquare = kWidth * kWidth;
  constexpr double kElements = 2 * kNodes * kWidth + kLayers * 6 * kSquare;
  return {.flops = kLayers * 5 * 2 * kNodes * kSquare,
          .bytes = kElements * static_cast<double>(size_of(dtype)) + 2 * kEdges * sizeof(int64_t)};
}

}  // namespace

Report latency(const Setting& setting) {
  Interactions model;
  model.to(setting.device);
  model.to(setting.dtype());
  model.eval();
  const Tensor x = randn({kNodes, kWidth}, setting.device).to(setting.dtype());
  const PrecisionGuard precision(setting.precision.compute);
  const NoGradGuard no_grad;
  {
    const EdgeIndex edges = new_graph(setting.device);
    const Tensor fused = model.forward(x, edges);
    const NoFusionGuard no_fusion;
    check_against("InteractionNetwork", fused, model.forward(x, edges), setting.precision);
  }
  reset_peak_memory(setting.device);
  const auto step = [&] { model.forward(x, new_graph(setting.device)); };
  Report report = {{"ms", median_latency_ms(setting.device, step)},
                   {"peak_mb", peak_mb(setting.device)}};
  if (setting.profile) print_profile(step);
  report.update(find_limit(setting, inference_work(setting.dtype())));
  return report;
}

}  // namespace gnn::bench
