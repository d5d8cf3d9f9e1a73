#include <fmt/core.h>
#include <gnn/train/checkpoint.h>

#include "cli/commands.h"
#include "cli/run_config.h"
#include "cli/scores.h"

namespace gnn::cli {

void eval(const EvalFlags& flags) {
  const RunConfig config(
      {ConfigLayer::of_checkpoint(flags.checkpoint), ConfigLayer::of_flags(flags.compute)});
  const Precision precision = config.compute().select_precision();
  const Device device = config.compute().select_device();
  const Data data =
      placed(with_recipe_features(load_dataset(config.name_of("data"))), device, precision);
  const auto model = config.make_model(data);
  model->to(precision.weights.value_or(DType::Float32));
  load_weights(flags.checkpoint, *model, flags.last ? SavedWeights::Last : SavedWeights::Best);

  model->eval();
  const PrecisionGuard compute(precision.compute);
  const NoGradGuard no_grad;
  const Tensor logits = model->forward(data);
  Metrics scores = scores_of(logits, data);
  scores["test_f1"] = f1_score(logits[data.test_mask], data.y[data.test_mask]);

  if (flags.json) {
    nlohmann::ordered_json result = scores;
    result["device"] = to_string(device);
    result["precision"] = describe(precision);
    return fmt::print("{}\n", result.dump());
  }
  fmt::print("{} on {} in {}, with the {} epoch's weights\n", config.name_of("model"),
             config.name_of("data"), describe(precision), flags.last ? "last" : "best");
  fmt::print("Test accuracy {:.1f} %, macro F1 {:.1f} %\n", 100 * scores["test_accuracy"],
             100 * scores["test_f1"]);
  fmt::print("Validation accuracy {:.1f} %, loss {:.4f}\n", 100 * scores["val_accuracy"],
             scores["val_loss"]);
}

}  // namespace gnn::cli
