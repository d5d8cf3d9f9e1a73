#include <fmt/core.h>
#include <gnn/core/memory.h>
#include <gnn/core/runtime.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/scatter.h>
#include <gnn/train/trainer.h>

#include "benchmarks/measure.h"
#include "benchmarks/workloads.h"
#include "cli/models.h"
#include "cli/recipe.h"
#include "cli/statistics.h"

namespace gnn::bench {
namespace {

constexpr int64_t kSeeds = 1024;
constexpr int64_t kHidden = 256;
constexpr int64_t kTimedBatches = 64;
const std::vector<int64_t> kFanouts = {25, 10};

NeighborLoader loader_of(const Data& data, const Tensor& seeds, int workers) {
  return {data,
          {.num_neighbors = kFanouts,
           .input_nodes = seeds,
           .batch_size = kSeeds,
           .shuffle = true,
           .num_workers = workers}};
}

/// Every edge is the graph's, none repeats, and each node has as many as it should.
void check(const Data& data, const SampledBatch& batch) {
  const auto require = [](const Tensor& condition, const char* fault) {
    if (!all(condition).item<bool>()) throw Error(fmt::format("sampling: {}", fault));
  };
  const EdgeIndex& edges = batch.edge_index;
  require(batch.n_id[edges.source()] == data.edge_index.source()[batch.e_id], "a source is wrong");
  require(batch.n_id[edges.target()] == data.edge_index.target()[batch.e_id], "a target is wrong");
  require(Tensor(batch.x) == Tensor(data.x)[batch.n_id], "a feature is wrong");
  std::vector<int64_t> ids = batch.e_id.to_vector<int64_t>();
  std::ranges::sort(ids);
  require(tensor({std::ranges::adjacent_find(ids) == ids.end()}), "an edge repeats");

  const Tensor targets = data.edge_index.target().to(Device::cpu());
  const std::span sorted(targets.data<int64_t>(), targets.numel());
  std::vector<int64_t> due;
  for (const int64_t node : batch.n_id.to_vector<int64_t>()) {
    const int64_t place = std::ssize(due);
    const int64_t fanout = place < batch.batch_size                                ? kFanouts[0]
                           : place < batch.batch_size + batch.num_sampled_nodes[1] ? kFanouts[1]
                                                                                   : 0;
    due.push_back(std::min(fanout, std::ssize(std::ranges::equal_range(sorted, node))));
  }
  const Tensor drawn =
      scatter(ones_like(batch.e_id), edges.target(), {.dim_size = batch.num_nodes()});
  require(drawn.to(Device::cpu()) == tensor(due), "a node has the wrong number of edges");
}

/// With a worker for each thread, and nothing else to do.
double batch_ms(const Data& data, Device device) {
  const Tensor seeds = arange(std::min(kTimedBatches * kSeeds, data.num_nodes() / kSeeds * kSeeds));
  NeighborLoader loader = loader_of(data, seeds, device.is_cuda() ? 1 : num_threads());
  return median_ms(device,
                   [&] {
                     for (auto batch = loader.begin(); batch != loader.end(); ++batch) {
                     }
                   }) /
         static_cast<double>(loader.size());
}

Report train_epoch(const Data& data, const Setting& setting) {
  const auto model = cli::sage_stack({data.num_features(), kHidden, data.num_classes()});
  model->drops_input = false;
  model->to(setting.device);
  Trainer trainer(*model, cli::recipe_adam(0.01), {.precision = setting.precision});
  NeighborLoader loader = loader_of(data, data.train_mask, 1);
  const double ms = elapsed_ms(setting.device, [&] {
    for (const SampledBatch& batch : loader) {
      trainer.step([&] {
        return cross_entropy(model->forward_sampled(batch), batch.y.slice(0, 0, batch.batch_size));
      });
    }
  });
  return {{"epoch_s", ms / 1000}, {"steps", loader.size()}};
}

}  // namespace

Report sampling(const Setting& setting) {
  const Data data = cli::placed(shaped_graph(setting.graphs[0], true, setting), setting.device,
                                setting.precision);
  empty_cache();
  reset_peak_memory(setting.device);
  SampledBatch first;
  const double setup_ms =
      elapsed_ms(setting.device, [&] { first = *loader_of(data, data.train_mask, 0).begin(); });
  check(data, first);
  Report report = {{"ms", batch_ms({.edge_index = data.edge_index}, setting.device)},
                   {"with_features_ms", batch_ms(data, setting.device)},
                   {"setup_ms", setup_ms},
                   {"batch_nodes", first.num_nodes()},
                   {"batch_edges", first.num_edges()}};
  first = {};
  empty_cache(setting.device);
  if (setting.epoch) report.update(train_epoch(data, setting));
  report["peak_mb"] = peak_mb(setting.device);
  return report;
}

}  // namespace gnn::bench
