// Sampled GraphSAGE with the same global batches at any number of ranks.

#include <gnn/core/memory.h>
#include <gnn/layers/embedding.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/layer_stack.h>
#include <gnn/ranks/ranks.h>
#include <gnn/train/trainer.h>

#include "benchmarks/measure.h"
#include "benchmarks/recipe.h"
#include "benchmarks/statistics.h"
#include "benchmarks/workloads.h"

namespace gnn::bench {
namespace {

constexpr int kWarmUpSteps = 5;
constexpr int kTimedSteps = 40;

void require_same_weights(const Module& model) {
  for (const auto& [name, parameter] : model.named_parameters()) {
    if (parameter.options().storage != StorageKind::Dense) continue;
    if (all(broadcast(parameter.data()) == parameter.data()).item<bool>()) continue;
    throw Error("ranks: they differ in " + name);
  }
}

/// The input is `table`'s rows if it is defined, and else the graph's features.
Report time_sampled_steps(const char* input, const Data& data, LayerStack& model,
                          const Parameter& table, const Setting& setting) {
  model.drops_input = false;
  model.to(setting.device);
  Trainer trainer(model, recipe_adam(0.01), {.precision = setting.precision});
  // With no worker, a rank of one thread has one core.
  NeighborLoader loader(data, {.num_neighbors = {25, 10},
                               .input_nodes = data.train_mask,
                               .batch_size = 1024,
                               .shuffle = true,
                               .seed = 0,
                               .num_workers = setting.device.is_cuda() ? 1 : 0,
                               .distributed = true});
  if (loader.size() <= kWarmUpSteps + kTimedSteps) throw Error("ranks: the graph is too small");
  auto next = loader.begin();
  int64_t nodes = 0;
  const auto step = [&] {
    SampledBatch batch = *next;
    trainer.step([&] {
      if (table.defined()) batch.x = table.row_sparse_data(batch.n_id);
      return cross_entropy(model.forward_sampled(batch), batch.y.slice(0, 0, batch.batch_size));
    });
    nodes += batch.n_id.numel();
    ++next;
  };
  for (int i = 0; i < kWarmUpSteps; ++i) step();
  require_same_weights(model);
  reset_peak_memory(setting.device);
  nodes = 0;
  const int64_t sent_before = bytes_sent();
  std::vector<double> times(kTimedSteps);
  for (double& time : times) time = elapsed_ms(setting.device, step);
  return {{"input", input},
          {"ms", median(times)},
          {"peak_mb", peak_mb(setting.device)},
          {"sent_mb", static_cast<double>(bytes_sent() - sent_before) / kTimedSteps / 1e6},
          {"nodes", nodes / kTimedSteps}};
}

}  // namespace

Report ranks(const Setting& setting) {
  Data data =
      placed(shaped_graph(setting.graphs[0], true, setting), setting.device, setting.precision);
  const int64_t nodes = data.num_nodes(), width = data.num_features();
  const auto new_model = [&] { return sage_stack({width, 256, data.num_classes()}); };
  Report cases = Report::array();
  cases.push_back(time_sampled_steps("features", data, *new_model(), {}, setting));
  {
    const Parameter features(std::exchange(data.x, {}), {.storage = StorageKind::RowSparse});
    features.requires_grad_(false);
    cases.push_back(time_sampled_steps("sharded features", data, *new_model(), features, setting));
  }
  barrier();  // frees the shards
  empty_cache(setting.device);
  const auto model = new_model();
  const Embedding& table =
      model->adopt("table", std::make_shared<Embedding>(
                                nodes, width, EmbeddingOptions{.storage = StorageKind::RowSparse}));
  cases.push_back(time_sampled_steps("sharded embedding", data, *model, table.weight, setting));
  return {{"ranks", world_size()},
          {"ms", cases[0]["ms"]},
          {"peak_mb", cases[0]["peak_mb"]},
          {"cases", cases}};
}

}  // namespace gnn::bench
