#include <fmt/core.h>
#include <gnn/train/metrics.h>

#include "cli/commands.h"
#include "cli/saved_run.h"
#include "cli/scores.h"
#include "cli/training_data.h"

namespace gnn::cli {

void eval(const EvalFlags& flags) {
  SavedRun run(flags.checkpoint, flags.compute,
               flags.last ? SavedWeights::Last : SavedWeights::Best, flags.settings);
  const DataSource source = run.config.data_source();
  const GraphDataset dataset = source.load();
  require_labels_and_split(dataset, source);
  const Batch data = scored_part(run.place_with(dataset));
  const DataShape shape = run.network.shape();
  shape.require_same_labels(dataset, source.name);

  const PrecisionGuard compute(run.precision.compute);
  const NoGradGuard no_grad;
  const Tensor out = run.network.predict(data);
  Metrics scores = scores_of(run.network, shape.task, out, data);
  const bool has_classes = shape.task == Task::Classification;
  if (has_classes) scores["test_f1"] = f1_score(out[data.test_mask], data.y[data.test_mask]);

  if (flags.json) {
    Json result = scores;
    result["device"] = to_string(run.device);
    result["precision"] = describe(run.precision);
    return fmt::print("{}\n", result.dump());
  }
  const Score score = Score::of(shape.task);
  fmt::print("{} on {} in {}, with the {} epoch's weights\n", run.config.name_of("model"),
             source.title(), describe(run.precision), flags.last ? "last" : "best");
  fmt::print("Test {} {}{}\n", score.name, score.show(scores[score.key_for("test")]),
             has_classes ? ", macro F1 " + score.show(scores["test_f1"]) : "");
  fmt::print("Validation {} {}, loss {:.4f}\n", score.name,
             score.show(scores[score.key_for("val")]), scores["val_loss"]);
}

}  // namespace gnn::cli
