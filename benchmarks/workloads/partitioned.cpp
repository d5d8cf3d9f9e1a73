// The step of `gnn train --model sage --partition`.

#include "benchmarks/workloads/partitioned.h"

#include <gnn/core/memory.h>
#include <gnn/datasets/partition.h>
#include <gnn/indexing/sampling.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/math.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/layer_stack.h>
#include <gnn/ranks/parts.h>
#include <gnn/ranks/ranks.h>

#include <cmath>

#include "benchmarks/measure.h"
#include "benchmarks/recipe.h"
#include "benchmarks/statistics.h"

namespace gnn::bench {
namespace {

/// Nodes on a ring, in shuffled places, with ten edges each to nodes within 500 places.
Data graph_with_locality(double scale) {
  constexpr int64_t kReach = 500, kEdgesOfNode = 10;
  const int64_t nodes = std::llround(300'000 * scale), edges = kEdgesOfNode * nodes;
  const Tensor node_at = randperm(nodes), from = randint(0, nodes, {edges});
  const Tensor to = remainder(from + randint(-kReach, kReach + 1, {edges}), nodes);
  return {.x = randn({nodes, 32}),
          .edge_index = {stack({node_at[from], node_at[to]}), nodes},
          .y = randint(0, 10, {nodes}),
          .train_mask = rand({nodes}) < 0.6};
}

double largest_of_ranks(double own) {
  return amax(all_gather(tensor<double>({own}))).item<double>();
}

}  // namespace

Report partitioned(const std::string& graph, const Setting& setting) {
  manual_seed(0);
  Data data =
      graph == "local" ? graph_with_locality(setting.scale) : shaped_graph(graph, true, setting);
  const auto model = sage_stack({data.num_features(), 16, data.num_classes()});
  model->to(setting.device);
  Trainer trainer(*model, recipe_adam(0.01), {.precision = setting.precision});
  const auto scores_of = [&](const Data& of) {
    return trainer.evaluate([&] { return model->forward(of); });
  };
  if (world_size() == 1) {
    data = placed(data, setting.device, setting.precision);
  } else {
    const Tensor expected = scores_of(placed(data, setting.device, setting.precision));
    data = placed(partitioned_data(cut_own_part(data)), setting.device, setting.precision);
    check_rows("the scores on parts", gather_whole(scores_of(data)), setting.precision,
               [&](int64_t row) { return expected[row].to_vector<double>(); });
  }

  const Tensor labels = data.y[data.train_mask];
  Tensor loss;
  const auto step = [&] {
    loss =
        trainer.step([&] { return cross_entropy(model->forward(data)[data.train_mask], labels); });
  };
  for (int i = 0; i < 3; ++i) step();
  if (setting.profile) print_profile(step);
  reset_peak_memory(setting.device);
  const int64_t sent_before = bytes_sent();
  std::vector<double> times(20);
  for (double& time : times) time = elapsed_ms(setting.device, step);
  const double sent =
      static_cast<double>(bytes_sent() - sent_before) / static_cast<double>(times.size());
  return {{"ranks", world_size()},
          {"nodes", data.num_nodes()},
          {"edges", data.num_edges()},
          {"ms", median(times)},
          {"peak_mb", largest_of_ranks(peak_mb(setting.device))},
          {"sent_mb", largest_of_ranks(sent / 1e6)},
          {"loss", loss.item<double>()}};
}

}  // namespace gnn::bench
