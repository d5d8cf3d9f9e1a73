#include <gnn/core/memory.h>
#include <gnn/core/runtime.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/losses.h>
#include <gnn/pipeline/layer_stack.h>
#include <gnn/train/trainer.h>

#include "benchmarks/measure.h"
#include "benchmarks/recipe.h"
#include "benchmarks/statistics.h"
#include "benchmarks/workloads.h"
#include "benchmarks/workloads/sampled_batches.h"

namespace gnn::bench {
namespace {

constexpr int64_t kHidden = 256;
constexpr int64_t kTimedBatches = 64;

/// With a worker for each thread, and nothing else to do.
double batch_ms(const Data& data, Device device) {
  const Tensor seeds =
      arange(std::min(kTimedBatches * kBatchSeeds, data.num_nodes() / kBatchSeeds * kBatchSeeds));
  NeighborLoader loader = two_hop_loader(data, seeds, device.is_cuda() ? 1 : num_threads());
  return median_ms(device,
                   [&] {
                     for (auto batch = loader.begin(); batch != loader.end(); ++batch) {
                     }
                   }) /
         static_cast<double>(loader.size());
}

Report train_epoch(const Data& data, const Setting& setting) {
  const auto model = sage_stack({data.num_features(), kHidden, data.num_classes()});
  model->drops_input = false;
  model->to(setting.device);
  Trainer trainer(*model, recipe_adam(0.01), {.precision = setting.precision});
  NeighborLoader loader = two_hop_loader(data, data.train_mask, 1);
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
  const Data data =
      placed(shaped_graph(setting.graphs[0], true, setting), setting.device, setting.precision);
  empty_cache();
  reset_peak_memory(setting.device);
  SampledBatch first;
  const double setup_ms = elapsed_ms(
      setting.device, [&] { first = *two_hop_loader(data, data.train_mask, 0).begin(); });
  check_batch(data, first);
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
