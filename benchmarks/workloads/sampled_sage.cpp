#include <fmt/core.h>
#include <gnn/core/memory.h>
#include <gnn/layers/explain.h>
#include <gnn/ops/losses.h>
#include <gnn/train/trainer.h>

#include <cmath>

#include "benchmarks/layer_checks.h"
#include "benchmarks/measure.h"
#include "benchmarks/recipe.h"
#include "benchmarks/workloads/sampled_batches.h"
#include "benchmarks/workloads/training_work.h"

namespace gnn::bench {
namespace {

/// Against gather and scatter over all of the batch's edges, sorted and checked afresh.
void check_seed_rows(const LayerStack& model, const SampledBatch& batch,
                     const Precision& precision) {
  const Tensor rows = model.forward_sampled(batch);
  const NoFusionGuard no_fusion;
  const Data whole{batch.x, EdgeIndex(batch.edge_index.to_tensor(), batch.num_nodes())};
  check_against("sampled GraphSAGE", rows, model.forward(whole), precision);
}

}  // namespace

Report sampled_sage(const Setting& setting) {
  constexpr int64_t kHiddenWidth = 256;
  const Data data =
      placed(shaped_graph(setting.graphs[0], true, setting), setting.device, setting.precision);
  const auto model = sage_stack({data.num_features(), kHiddenWidth, data.num_classes()});
  model->drops_input = false;
  model->to(setting.device);
  Trainer trainer(*model, recipe_adam(0.01), {.precision = setting.precision});

  // With no worker, all of a batch's cost falls into its own step.
  std::unique_ptr<NeighborLoader> loader;
  const double setup_ms = elapsed_ms(setting.device, [&] {
    loader = std::make_unique<NeighborLoader>(two_hop_loader(data, data.train_mask, 0));
  });
  auto batch = loader->begin();
  check_batch(data, *batch);
  trainer.evaluate([&] { check_seed_rows(*model, *batch, setting.precision); });
  const TaskWork work =
      training_work(*model, batch->x,
                    {size_of_graph(batch->layer_edges(0)), size_of_graph(batch->layer_edges(1))},
                    setting.dtype());
  Report report = {{"batch_nodes", batch->num_nodes()}, {"batch_edges", batch->num_edges()}};

  Tensor loss;
  const auto step = [&] {
    if (++batch == loader->end()) batch = loader->begin();
    loss = trainer.step([&] {
      return cross_entropy(model->forward_sampled(*batch), batch->y.slice(0, 0, batch->batch_size));
    });
  };
  empty_cache(setting.device);
  reset_peak_memory(setting.device);
  report["ms"] = median_ms(setting.device, step);
  report.update({{"peak_mb", peak_mb(setting.device)}, {"setup_ms", setup_ms}});
  if (!std::isfinite(loss.item())) throw Error(fmt::format("the loss became {}", loss.item()));
  report["loss"] = loss.item();
  if (setting.profile) print_profile(step);
  report.update(find_limit(setting, work));
  return report;
}

}  // namespace gnn::bench
