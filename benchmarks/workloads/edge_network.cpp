// An encode-process-decode network, as mesh simulation and particle tracking use.

#include <fmt/core.h>
#include <gnn/core/memory.h>
#include <gnn/importer/import_model.h>
#include <gnn/indexing/sampling.h>
#include <gnn/layers/conv/interaction_network.h>
#include <gnn/layers/layer_norm.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/sequential.h>
#include <gnn/linalg/linalg.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>

#include "benchmarks/layer_checks.h"
#include "benchmarks/limit.h"
#include "benchmarks/measure.h"

namespace gnn::bench {
namespace {

constexpr int64_t kNodeInputs = 11, kEdgeInputs = 3, kOutputs = 2;

struct NetworkSize {
  int64_t nodes, edges, width, blocks;
};

std::shared_ptr<Sequential> normalized_mlp(int64_t inputs, int64_t width) {
  return sequential(
      {std::make_shared<Linear>(inputs, width), "relu", std::make_shared<Linear>(width, width),
       "relu", std::make_shared<Linear>(width, width),
       std::make_shared<LayerNorm>(width, LayerNormOptions{.mode = LayerNormMode::Node})});
}

struct EncodeProcessDecode : Module {
  EncodeProcessDecode(int64_t width, int64_t count)
      : node_encoder(adopt("node_encoder", normalized_mlp(kNodeInputs, width))),
        edge_encoder(adopt("edge_encoder", normalized_mlp(kEdgeInputs, width))),
        decoder(add<Linear>("decoder", width, kOutputs)) {
    for (int64_t i = 0; i < count; ++i) {
      blocks.push_back(
          &add<InteractionNetwork>(fmt::format("blocks.{}", i), normalized_mlp(3 * width, width),
                                   normalized_mlp(2 * width, width), {.residual = true}));
    }
  }

  Tensor forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_attr) const {
    NodesAndEdges state{node_encoder(x), edge_encoder(edge_attr)};
    for (const InteractionNetwork* block : blocks)
      state = block->forward(state.x, edges, state.edge_attr);
    return decoder(state.x);
  }

  Sequential &node_encoder, &edge_encoder;
  Linear& decoder;
  std::vector<const InteractionNetwork*> blocks;
};

// A block needs three products of a square matrix for each edge, and six for each node: two of
// those are the edge network's. An encoder needs two. Training takes each product three times.
TaskWork work_of(const NetworkSize& size, bool trains) {
  const int64_t products =
      size.blocks * (3 * size.edges + 6 * size.nodes) + 2 * (size.edges + size.nodes);
  return {.flops = (trains ? 6.0 : 2.0) * static_cast<double>(products * size.width * size.width),
          .bytes = static_cast<double>(size.edges * (16 + 4 * kEdgeInputs) +
                                       size.nodes * 4 * kNodeInputs)};
}

// Rounding turns some ReLUs on or off, so single elements of two gradients may differ by much.
void check_gradient(const std::string& name, const Tensor& actual, const Tensor& expected) {
  const double error = (linalg::norm(upcast(actual) - expected) / linalg::norm(expected)).item();
  if (error <= (is_half(actual.dtype()) ? 0.2 : 0.01)) return;
  throw Error(fmt::format("{}: a gradient is off by {} of its length", name, error));
}

}  // namespace

Report edge_network(const std::string& name, bool trains, const Setting& setting) {
  NetworkSize size =
      name == "mesh" ? NetworkSize{1'900, 11'000, 128, 15} : NetworkSize{20'000, 100'000, 32, 8};
  for (int64_t* count : {&size.nodes, &size.edges})
    *count = std::lround(static_cast<double>(*count) * setting.scale);
  const Device device = setting.device;
  EncodeProcessDecode own(size.width, size.blocks);
  const auto imported = setting.model.empty() ? nullptr : import_model(setting.model);
  Module& model = imported ? static_cast<Module&>(*imported) : own;
  model.to(device);
  model.to(setting.dtype());
  model.train(trains);
  // Neighbours lie close, as in a mesh, and the edges come in no order.
  const Tensor sources = randint(size.nodes, {size.edges}, device);
  const Tensor pairs =
      stack({sources, remainder(sources + randint(1, 60, {size.edges}, device), size.nodes)});
  const Tensor x = randn({size.nodes, kNodeInputs}, device).to(setting.dtype());
  const Tensor edge_attr = randn({size.edges, kEdgeInputs}, device).to(setting.dtype());
  const PrecisionGuard precision(setting.precision.compute);
  const GradModeGuard recording(trains);
  const EdgeIndex edges(pairs, size.nodes);
  const auto run_once = [&](bool is_new_graph = false) {
    model.zero_grad();
    Tensor out = imported
                     ? imported->forward(x, pairs, edge_attr)
                     : own.forward(x, is_new_graph ? EdgeIndex(pairs.clone(), size.nodes) : edges,
                                   edge_attr);
    if (trains) mean(square(upcast(out))).backward();
    return out;
  };
  {
    // All that the backward pass computes leads to this parameter's gradient.
    const Parameter first = model.get_parameter("node_encoder.0.weight");
    const Tensor out = run_once().detach(), gradient = first.grad();
    const NoFusionGuard no_fusion;
    check_against(name, out.reshape({1, -1}), run_once().reshape({1, -1}), setting.precision);
    if (trains) check_gradient(name, gradient, first.grad());
  }
  model.zero_grad();
  reset_peak_memory(device);
  const double before = peak_mb(device);
  const auto step = [&] { run_once(!trains); };
  Report report = {{"ms", median_latency_ms(device, step)}, {"peak_mb", peak_mb(device)}};
  report["step_mb"] = peak_mb(device) - before;
  if (setting.profile) print_profile(step);
  report.update(find_limit(setting, work_of(size, trains)));
  return report;
}

}  // namespace gnn::bench
