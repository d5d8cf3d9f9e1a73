#include "cli/gcn.h"

#include <fmt/core.h>
#include <gnn/core/memory.h>
#include <gnn/datasets/planetoid.h>
#include <gnn/ops/losses.h>
#include <gnn/train/static_step.h>

#include <cmath>

#include "benchmarks/measure.h"
#include "benchmarks/reference_rows.h"
#include "benchmarks/workloads.h"
#include "cli/recipe.h"

namespace gnn::bench {
namespace {

// For a graph with no loops, as all the workloads' are.
HostMatrix normalized_adjacency(const EdgeIndex& edges) {
  std::vector<int64_t> sources = edges.source().to_vector<int64_t>();
  std::vector<int64_t> targets = edges.target().to_vector<int64_t>();
  const int64_t nodes = edges.num_nodes();
  for (int64_t node = 0; node < nodes; ++node) {
    sources.push_back(node);
    targets.push_back(node);
  }
  std::vector<double> degree(nodes);
  for (const int64_t target : targets) ++degree[target];
  std::vector<float> weights(sources.size());
  for (size_t e = 0; e < weights.size(); ++e) {
    weights[e] = static_cast<float>(1 / std::sqrt(degree[sources[e]] * degree[targets[e]]));
  }
  return HostMatrix({{tensor(targets), tensor(sources), nodes, nodes}, tensor(weights)});
}

void check_layers(const cli::GCN& model, const Data& data, const Precision& precision) {
  const HostMatrix adjacency = normalized_adjacency(data.edge_index);
  Features h = data.x;
  for (const GCNConv* conv : model.convs) {
    const Tensor out = conv->forward(h, data.edge_index);
    const Tensor input = on_host(h.to_dense());
    const std::vector<float> weight = conv->lin.weight.data().to_vector();
    const std::vector<float> bias = conv->bias.data().to_vector();
    check_rows("GCNConv", out, precision, [&](int64_t row) {
      const std::vector<double> sums = adjacency.times(row, input);
      std::vector<double> expected(bias.begin(), bias.end());
      for (size_t i = 0; i < weight.size(); ++i) {
        expected[i / sums.size()] += weight[i] * sums[i % sums.size()];
      }
      return expected;
    });
    h = relu(out);
  }
}

Report time_training(const Data& data, const std::vector<int64_t>& widths, bool drops_input,
                     const Setting& setting) {
  cli::GCN model(widths, drops_input);
  model.to(setting.device);
  Trainer trainer(model, Adam(cli::kRecipeAdam), {.precision = setting.precision});
  const Tensor labels = data.y[data.train_mask];
  const LossFunction loss_function = [&] {
    return cross_entropy(model.forward(data)[data.train_mask], labels);
  };
  StaticStep step(trainer, loss_function);
  // The first step sorts the graph and takes memory from the system; the second is captured.
  const double first_steps_ms = elapsed_ms(setting.device, [&] {
    step();
    step();
  });
  trainer.evaluate([&] { check_layers(model, data, setting.precision); });

  reset_peak_memory(setting.device);
  const double ms = median_ms(setting.device, [&] { step(); });
  // A replay allocates nothing, so the peak is taken from a step that is not captured.
  const double loss = trainer.step(loss_function).item();
  if (!std::isfinite(loss)) throw Error(fmt::format("the loss became {}", loss));
  return {{"ms", ms},
          {"peak_mb", peak_mb(setting.device)},
          {"setup_ms", std::max(0.0, first_steps_ms - 2 * ms)},
          {"captured", step.is_captured()},
          {"loss", loss}};
}

}  // namespace

Report citation_gcn(const std::string& dataset, const Setting& setting) {
  const Data data = cli::placed(cli::with_recipe_features(load_planetoid(dataset)), setting.device,
                                setting.precision);
  return time_training(data, {data.num_features(), cli::kRecipeHidden, data.num_classes()}, true,
                       setting);
}

Report arxiv_gcn(const Setting& setting) {
  const Data data = cli::placed(shaped_graph("arxiv", true), setting.device, setting.precision);
  return time_training(data, {data.num_features(), 256, 256, data.num_classes()}, false, setting);
}

}  // namespace gnn::bench
