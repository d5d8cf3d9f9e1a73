#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/saved_run.h"
#include "cli/scores.h"
#include "cli/training_data.h"

namespace gnn::cli {

void eval(const EvalFlags& flags) {
  const SavedRun run = SavedRun::read(flags.checkpoint);
  const ModelSpec& spec = run.spec;
  SavedModel model(run, flags.compute, flags.last ? SavedWeights::Last : SavedWeights::Best);
  const DataSource source = run.data_source(flags.settings, SavedRun::Use::Scoring);
  GraphDataset dataset = source.load();
  require_labels_and_split(dataset, source);
  spec.align_labels(dataset);
  const Batch all = model.place_with(dataset), data = scored_part(all);
  const TestScores test_scores(spec, all.y[all.train_mask]);

  const PrecisionGuard compute(model.precision.compute);
  const NoGradGuard no_grad;
  const Tensor out = model.network.predict(data);
  Metrics scores = scores_of(model.network, spec.task, out, data);
  scores.merge(test_scores.measure(out[data.test_mask], data.y[data.test_mask]));

  if (flags.json) {
    Json result = scores;
    result["device"] = to_string(model.device);
    result["precision"] = describe(model.precision);
    return fmt::print("{}\n", result.dump());
  }
  const Score score = Score::of(spec.task);
  fmt::print("{} on {} in {}, with the {} epoch's weights\n", spec.architecture.name,
             source.title(), describe(model.precision), flags.last ? "last" : "best");
  fmt::print("Test {} {}{}\n", score.name, score.show(scores[score.key_for("test")]),
             test_scores.show(scores));
  fmt::print("Validation {} {}, loss {:.4f}\n", score.name,
             score.show(scores[score.key_for("val")]), scores["val_loss"]);
}

}  // namespace gnn::cli
