#include <fmt/core.h>
#include <gnn/pipeline/predictor.h>

#include "pipeline/src/exact_type.h"
#include "pipeline/src/serving/trained_model.h"
#include "pipeline/src/thread_count_guard.h"
#include "pipeline/src/training/scores.h"
#include "pipeline/src/training/training_data.h"

namespace gnn {

Evaluation evaluate_checkpoint(const std::filesystem::path& checkpoint, const Settings& settings,
                               const PredictorOptions& options) {
  using namespace pipeline;
  const ThreadCountGuard threads(options.compute.threads);
  const TrainedModel model(SavedRun::read(checkpoint), options);
  const ModelSpec& spec = model.saved().spec;
  DataSource source = model.saved().data_source(settings, SavedRun::Use::Scoring);
  source.options.dtype = exact_type(model.precision);
  GraphDataset dataset = source.load(options.on_note);
  require_labels_and_split(dataset, source);
  spec.align_labels(dataset, options.on_note);
  const auto [all, side] = model.inputs_of(dataset);
  const Batch data = scored_part(all);
  const TestScores test_scores(spec, all.y[all.train_mask]);

  const PrecisionGuard compute(model.precision.compute);
  const NoGradGuard no_grad;
  const Tensor out = model.network().predict(data, side);
  Metrics scores = scores_of(model.network(), spec.task, out, data);
  scores.merge(test_scores.measure(out[data.test_mask], data.y[data.test_mask]));

  const Score score = Score::of(spec.task);
  const std::string summary =
      fmt::format("{} on {} in {}, with the {} epoch's weights\n", spec.architecture.name,
                  source.title(), to_string(model.precision),
                  options.weights == SavedWeights::Last ? "last" : "best") +
      fmt::format("Test {} {}{}\n", score.name, score.show(scores[score.key_for("test")]),
                  test_scores.show(scores)) +
      fmt::format("Validation {} {}, loss {:.4f}", score.name,
                  score.show(scores[score.key_for("val")]), scores["val_loss"]);
  return {scores, summary, model.device, model.precision};
}

}  // namespace gnn
