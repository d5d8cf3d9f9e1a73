#include <fmt/core.h>
#include <gnn/pipeline/predictor.h>

#include "pipeline/src/atoms/served_potential.h"
#include "pipeline/src/exact_type.h"
#include "pipeline/src/serving/trained_model.h"
#include "pipeline/src/thread_count_guard.h"
#include "pipeline/src/training/problem.h"
#include "pipeline/src/training/training_data.h"

namespace gnn::pipeline {
namespace {

/// The scores, and in place of the summary the lines on those beyond the main one.
Evaluation evaluate_on_graph(const SavedRun& saved, DataSource source,
                             const PredictorOptions& options) {
  const TrainedModel model(saved, options);
  const ModelSpec& spec = saved.spec;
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
  return {scores, test_scores.show(scores), model.device, model.precision};
}

Evaluation evaluate_on_typed(const SavedRun& saved, DataSource source,
                             const PredictorOptions& options) {
  const ComputeOptions chosen = saved.compute(options.compute);
  const Workplace workplace{chosen.select_device(), chosen.select_precision(), options.on_note};
  source.options.dtype = exact_type(workplace.precision);
  const auto problem = prepare_typed_run(source, {saved.settings}, &saved, workplace).problem;
  Module& model = problem->new_model();
  model.to(exact_type(workplace.precision));
  load_weights(saved.path, model, options.weights);
  place_model(model, workplace.device, workplace.precision);

  const PrecisionGuard compute(workplace.precision.compute);
  const NoGradGuard no_grad;
  Metrics scores = problem->validate();
  scores.erase(kSelectionKey);
  scores.merge(problem->test().scores);
  return {scores, problem->show(scores), workplace.device, workplace.precision};
}

}  // namespace
}  // namespace gnn::pipeline

namespace gnn {

Evaluation evaluate_checkpoint(const std::filesystem::path& checkpoint, const Settings& settings,
                               const PredictorOptions& options) {
  using namespace pipeline;
  const ThreadCountGuard threads(options.compute.threads);
  if (is_potential_file(checkpoint)) return evaluate_potential(checkpoint, settings, options);
  const SavedRun saved = SavedRun::read(checkpoint);
  const DataSource source = saved.data_source(settings, SavedRun::Use::Scoring);
  Evaluation result = saved.spec.typed ? evaluate_on_typed(saved, source, options)
                                       : evaluate_on_graph(saved, source, options);
  const Score score = Score::of(saved.spec);
  const Metrics& scores = result.scores;
  result.summary =
      fmt::format("{} on {} in {}, with the {} epoch's weights\n", saved.spec.architecture.name,
                  source.title(), to_string(result.precision),
                  options.weights == SavedWeights::Last ? "last" : "best") +
      fmt::format("Test {} {}{}\n", score.name, score.show(scores.at(score.key_for("test"))),
                  result.summary) +
      fmt::format("Validation {} {}, loss {:.4f}", score.name,
                  score.show(scores.at(score.key_for("val"))), scores.at("val_loss"));
  return result;
}

}  // namespace gnn
