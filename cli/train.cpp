#include <fmt/core.h>
#include <gnn/core/memory.h>
#include <gnn/train/node_classification.h>

#include <gnn/ops/random.h>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/models.h"
#include "cli/progress_bar.h"
#include "cli/statistics.h"

namespace gnn::cli {
namespace {

struct Runs {
  std::vector<double> test_accuracy, val_accuracy, final_loss;
  std::vector<double> step_ms;  ///< of every epoch
};

Runs train_runs(const TrainFlags& flags, const Data& data, const Precision& precision) {
  Runs runs;
  ProgressBar progress(int64_t{flags.runs} * flags.epochs);
  const auto on_epoch = [&](const EpochReport& report) {
    runs.step_ms.push_back(report.step_ms);
    progress.advance(
        fmt::format("loss {:.4f}  validation {:.1f} %", report.loss, 100 * report.val_accuracy));
  };
  const ModelRecipe& recipe = model_recipes().at(flags.model);
  for (int run = 0; run < flags.runs; ++run) {
    manual_seed(static_cast<uint64_t>(flags.seed) + run);
    const auto model = recipe.make(
        {data.num_features(), flags.hidden.value_or(recipe.hidden), data.num_classes()});
    model->to(data.x.device());
    Trainer trainer(*model, recipe_adam(flags.lr.value_or(recipe.lr)), {.precision = precision});
    const FitResult result = fit_node_classifier(
        trainer, data, [&] { return model->forward(data); }, {flags.epochs, on_epoch});
    runs.test_accuracy.push_back(result.best.test_accuracy);
    runs.val_accuracy.push_back(result.best.val_accuracy);
    runs.final_loss.push_back(result.last.loss);
  }
  return runs;
}

}  // namespace

void train(const TrainFlags& flags) {
  const Precision precision = flags.compute.select_precision();
  const Device device = flags.compute.select_device();
  const Data data = placed(with_recipe_features(load_dataset(flags.dataset)), device, precision);
  fmt::print(stderr, "Training {} on {} in {}, on {} ({})\n", flags.model, flags.dataset,
             describe(precision), to_string(device), device_name(device));
  reset_peak_memory(device);
  const Runs runs = train_runs(flags, data, precision);
  const double accuracy = average(runs.test_accuracy);
  const double spread = standard_deviation(runs.test_accuracy);
  const double peak_mb = static_cast<double>(memory_stats(device).peak_bytes) / 1e6;

  if (flags.json) {
    const nlohmann::ordered_json result = {{"test_accuracy", accuracy},
                                           {"test_accuracy_std", spread},
                                           {"val_accuracy", average(runs.val_accuracy)},
                                           {"final_loss", average(runs.final_loss)},
                                           {"step_ms", median(runs.step_ms)},
                                           {"peak_mb", peak_mb},
                                           {"device", to_string(device)},
                                           {"precision", describe(precision)},
                                           {"runs", flags.runs}};
    return fmt::print("{}\n", result.dump());
  }
  fmt::print(
      "Test accuracy {:.1f} %{} at the best validation epoch\n", 100 * accuracy,
      flags.runs > 1 ? fmt::format(" ± {:.1f} over {} runs,", 100 * spread, flags.runs) : "");
  fmt::print("Final loss {:.4f}, {:.3g} ms a step, {:.1f} MB at the peak\n",
             average(runs.final_loss), median(runs.step_ms), peak_mb);
}

}  // namespace gnn::cli
