#include <fmt/core.h>
#include <gnn/core/memory.h>
#include <gnn/datasets/planetoid.h>
#include <gnn/ops/losses.h>
#include <gnn/pipeline/model_registry.h>
#include <gnn/train/static_step.h>

#include <cmath>

#include "benchmarks/layer_checks.h"
#include "benchmarks/measure.h"
#include "benchmarks/recipe.h"
#include "benchmarks/workloads.h"
#include "benchmarks/workloads/training_work.h"

namespace gnn::bench {
namespace {

Report time_training(const Data& data, LayerStack& model, double lr, const Setting& setting) {
  model.to(setting.device);
  Trainer trainer(model, recipe_adam(lr), {.precision = setting.precision});
  const Tensor labels = data.y[data.train_mask];
  const LossFunction loss_function = [&] {
    return cross_entropy(model.forward(data)[data.train_mask], labels);
  };
  Report report = time_steps(trainer, loss_function, setting,
                             [&] { check_layers(model, data, setting.precision); });
  const std::vector graphs(model.convs.size(), size_of_graph(data.edge_index));
  report.update(find_limit(setting, training_work(model, data.x, graphs, setting.dtype())));
  return report;
}

}  // namespace

Report time_steps(Trainer& trainer, const LossFunction& loss_function, const Setting& setting,
                  const std::function<void()>& check) {
  StaticStep step(trainer, loss_function);
  // The first step sorts the graph and takes memory from the system; the second is captured.
  const double first_steps_ms = elapsed_ms(setting.device, [&] {
    step();
    step();
  });
  trainer.evaluate(check);

  reset_peak_memory(setting.device);
  const double ms = median_ms(setting.device, [&] { step(); });
  const double peak = peak_mb(setting.device);
  const double loss = trainer.step(loss_function).item();
  if (setting.profile) print_profile([&] { trainer.step(loss_function); });
  if (!std::isfinite(loss)) throw Error(fmt::format("the loss became {}", loss));
  return {{"ms", ms},
          {"peak_mb", peak},
          {"setup_ms", std::max(0.0, first_steps_ms - 2 * ms)},
          {"captured", step.is_captured()},
          {"loss", loss}};
}

Report citation(const std::string& dataset, const std::string& model, const Setting& setting) {
  const Data data =
      placed(with_recipe_features(load_planetoid(dataset)), setting.device, setting.precision);
  const ModelRecipe& recipe = model_recipe(model);
  const auto made = recipe.build(recipe.architecture, {data.num_features(), data.num_classes()});
  return time_training(data, dynamic_cast<LayerStack&>(*made), recipe.lr, setting);
}

Report shaped(const std::string& graph, const std::string& model, const Setting& setting) {
  const Data data = placed(shaped_graph(graph, true, setting), setting.device, setting.precision);
  const int64_t hidden = model == "gat" ? 64 : 256;
  std::vector<int64_t> widths = {data.num_features(), hidden, hidden, data.num_classes()};
  if (graph == "reddit") widths.erase(widths.begin() + 1);
  const GATStackOptions attention = {
      .heads = 4, .activation = "relu", .dropout = 0.5, .attention_dropout = 0};
  const auto stack = model == "gat"    ? gat_stack(widths, attention)
                     : model == "sage" ? sage_stack(widths)
                                       : gcn_stack(widths);
  stack->drops_input = false;
  return time_training(data, *stack, 0.01, setting);
}

}  // namespace gnn::bench
