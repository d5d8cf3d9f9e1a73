#include <fmt/core.h>
#include <gnn/core/memory.h>
#include <gnn/core/profile.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/run_training.h>
#include <gnn/ranks/ranks.h>
#include <gnn/train/metrics.h>

#include "pipeline/src/saved/saved_run.h"
#include "pipeline/src/thread_count_guard.h"
#include "pipeline/src/training/checkpoint_file.h"
#include "pipeline/src/training/out_folder.h"
#include "pipeline/src/training/run_scores.h"
#include "pipeline/src/training/scores.h"
#include "pipeline/src/training/training_data.h"

namespace gnn::pipeline {
namespace {

constexpr int64_t kMaxClassesInReport = 100;

struct Job {
  const TrainingOptions& options;
  const RunConfig& config;
  const ModelSpec& spec;
  const Batch& data;
  const SideInputs& side_inputs;
  /// Undefined without `--balance`.
  const Tensor& class_weights;
  const TestScores& test_scores;
  Precision precision;
  CheckpointFile& checkpoint;
  /// Only the first rank has the folder.
  OutFolder* out;
};

/// On a table, many epochs tie: at the majority's score, or at 100 %.
bool breaks_ties(const Job& job) {
  return job.spec.task == Task::Classification &&
         (job.class_weights.defined() || job.spec.architecture.name == "edge_sage" ||
          job.spec.encoder.nodes.form == FeatureEncoding::Form::Table);
}

void report(const TrainingOptions& options, const TrainingProgress& progress) {
  if (options.on_progress) options.on_progress(progress);
}

bool any_rank_stops(const TrainingOptions& options) {
  const int64_t stops = options.should_stop && options.should_stop() ? 1 : 0;
  return amax(all_gather(tensor({stops}))).item<int64_t>() != 0;
}

void train_once(const Job& job, uint64_t seed, TrainingProgress& progress, RunScores& results) {
  const Score score = Score::of(job.spec.task);
  manual_seed(seed);
  const Network network(job.spec);
  network.module().to(job.data.x.device());
  Trainer trainer(network.module(), job.config.make_optimizer(score.goal),
                  {.precision = job.precision});
  History history = job.checkpoint.resume(trainer, score);
  progress.done += std::ssize(history.epochs);
  report(job.options, progress);
  if (job.out != nullptr) job.out->begin_run(history);

  const Batch data = scored_part(job.data);
  const auto predict = [&] {
    return network.predict(data, job.side_inputs, {.distributed = true});
  };
  FitPlan plan = steps_for(network, job.data, job.side_inputs, job.config, job.class_weights);
  plan.epochs = job.config.epochs();
  plan.validate = [&] {
    const Tensor out = predict();
    Metrics metrics = scores_of(network, job.spec.task, out, data);
    if (!breaks_ties(job)) return metrics;
    metrics[kSelectionKey] =
        selection_score(network, out[data.val_mask], data.y[data.val_mask], job.class_weights);
    return metrics;
  };
  plan.monitor = Monitor{breaks_ties(job) ? kSelectionKey : score.key_for("val"), score.goal};
  plan.patience = job.config.patience();
  // The checkpoint must hold the last weights, for the run to go on from them.
  plan.restore_best = false;
  plan.stop_when = [&](const History&) {
    results.is_finished = !any_rank_stops(job.options);
    return !results.is_finished;
  };
  plan.callbacks = {[&](const History& so_far) {
    const EpochRecord& record = so_far.epochs.back();
    results.step_ms.push_back(record.step_ms);
    if (job.out != nullptr) job.out->add_epoch(record);
    job.checkpoint.save_if_due(trainer, so_far);
    report(job.options, {++progress.done, progress.total, &record,
                         fmt::format("loss {:.4f}  validation {}", record.loss,
                                     score.show(record.metrics.at(score.key_for("val"))))});
  }};
  history = trainer.fit(plan, std::move(history));
  results.is_finished ? job.checkpoint.save_finished(trainer, history)
                      : job.checkpoint.save(trainer, history);
  results.epochs = std::ssize(history.epochs);
  if (history.epochs.empty()) return;

  if (results.is_finished) progress.total -= plan.epochs - results.epochs;
  report(job.options, progress);
  results.test_score.push_back(history.best().metrics.at(score.key_for("test")));
  results.val_score.push_back(history.best().metrics.at(score.key_for("val")));
  results.final_loss.push_back(history.epochs.back().loss);
  network.module().load_state_dict(history.best_weights);
  const Tensor scores = trainer.evaluate(predict)[data.test_mask], labels = data.y[data.test_mask];
  for (const auto& [key, value] : job.test_scores.measure(scores, labels)) {
    results.test_scores[key] += value / job.config.runs();
  }
  if (job.out != nullptr && job.spec.task == Task::Classification &&
      job.spec.outputs <= kMaxClassesInReport) {
    job.out->add_confusion(confusion_matrix(scores, labels));
  }
}

TrainingResult train_all(const Job& job, TrainingProgress progress) {
  std::optional<ProfileGuard> profile;
  if (job.options.profile) profile.emplace();
  const Device device = job.data.x.device();
  reset_peak_memory(device);
  RunScores scores;
  for (int run = 0; run < job.config.runs() && scores.is_finished; ++run) {
    train_once(job, static_cast<uint64_t>(job.config.seed()) + run, progress, scores);
  }
  TrainingResult result{.is_finished = scores.is_finished,
                        .runs = job.config.runs(),
                        .epochs = scores.epochs,
                        .step_ms = scores.median_step_ms(),
                        .peak_mb = static_cast<double>(memory_stats(device).peak_bytes) / 1e6,
                        .device = device,
                        .precision = job.precision,
                        .profile = profile ? profile->table(SIZE_MAX) : ""};
  if (result.is_finished) {
    const Score score = Score::of(job.spec.task);
    result.scores = scores.means(score);
    result.summary = summary_of(result, job.config.epochs(), score, job.test_scores);
    return result;
  }
  result.summary = fmt::format("stopped after epoch {}", result.epochs);
  if (!job.options.checkpoint.empty() && result.epochs > 0) {
    result.summary += fmt::format("; it is saved in {}, and --resume goes on from there",
                                  job.checkpoint.working_path());
  }
  return result;
}

/// However the training ends, the report says so.
TrainingResult train_and_report(const Job& job, const TrainingProgress& progress) {
  if (job.out == nullptr) return train_all(job, progress);
  const std::string unfinished = "The run did not finish: ";
  TrainingResult result;
  try {
    result = train_all(job, progress);
  } catch (const Error& error) {
    job.out->write_report(unfinished + error.what());
    throw;
  }
  job.out->write_report(result.is_finished ? result.summary : unfinished + result.summary);
  return result;
}

// Tasks that were meant as separate runs would otherwise train one model with mixed settings.
void require_same_on_all_ranks(const RunConfig& config, const TrainingOptions& options) {
  Json settings = config.json();
  for (const char* key : {"device", "threads"}) settings.erase(key);
  const std::string text =
      fmt::format("{} {} {} {} {} {}", json_text(settings), options.checkpoint.string(),
                  options.checkpoint_every.value_or(0), options.resume, options.out.string(),
                  options.shard_features);
  const auto own = static_cast<int64_t>(std::hash<std::string>()(text));
  const std::vector<int64_t> all = all_gather(tensor({own})).to_vector<int64_t>();
  if (std::ranges::count(all, own) == std::ssize(all)) return;
  throw UsageError(
      "the ranks train one model, and their settings differ; for separate runs under one launcher, "
      "set GNN_JOIN_RANKS=0");
}

void protect_inputs(const Settings& settings, const TrainingOptions& options,
                    const DataSource& source, const CheckpointFile& checkpoint) {
  std::vector<std::string> outputs = checkpoint.paths();
  if (!options.out.empty()) {
    for (const std::string& file : OutFolder::files_in(options.out)) {
      refuse_to_replace(options.checkpoint, file);
      outputs.push_back(file);
    }
  }
  for (const std::string& output : outputs) {
    refuse_to_replace(source.name, output);
    refuse_to_replace(source.options.nodes, output);
    refuse_to_replace(settings.file, output);
  }
}

/// A resumed run reads its data as it did at first, with the same classes and split.
GraphDataset load_training_data(DataSource source, const std::optional<SavedRun>& saved,
                                const NoteHandler& on_note) {
  if (saved) source.options.schema = saved->spec.encoder.schema;
  if (saved && source.is_file()) source.options.task = saved->spec.task;
  GraphDataset dataset = source.load(on_note);
  require_labels_and_split(dataset, source);
  if (source.options.shard_features && dataset.has_many_graphs())
    throw UsageError("--shard-features is for one graph, not many");
  if (saved) saved->spec.align_labels(dataset, on_note);
  return dataset;
}

}  // namespace
}  // namespace gnn::pipeline

namespace gnn {

TrainingResult run_training(const Settings& settings, const TrainingOptions& options) {
  using namespace pipeline;
  const NoteHandler& on_note = options.on_note;
  CheckpointFile checkpoint(options);
  const std::optional<SavedRun>& saved = checkpoint.saved();
  std::vector<ConfigLayer> layers = layers_of(settings);
  if (saved) layers.insert(layers.begin(), saved->settings);
  const RunConfig given(layers);
  const Precision precision = given.compute().select_precision();
  const Device device = given.compute().select_device();
  const ThreadCountGuard threads(given.compute().threads);
  given.make_optimizer(Goal::Maximize);  // for its checks, before any file is touched
  require_same_on_all_ranks(given, options);
  DataSource source = given.data_source();
  protect_inputs(settings, options, source, checkpoint);
  checkpoint.check(given);

  if (options.shard_features && (given.fanout().empty() || !source.is_file())) {
    throw UsageError("--shard-features needs an HDF5 graph file, and --fanout");
  }
  source.options.shard_features = options.shard_features;
  GraphDataset dataset = load_training_data(source, saved, on_note);
  layers.insert(layers.begin(), defaults_for(dataset, given));
  const RunConfig config(layers);
  const ModelSpec spec = saved ? saved->spec : ModelSpec::fit(dataset, config);
  explain_inputs(dataset, spec, config, on_note);
  EncodedGraph encoded = spec.encode(std::exchange(dataset, {}), precision, on_note);
  const SideInputs side = side_inputs(spec, encoded, device, precision);
  const Batch data = placed(std::exchange(encoded, {}).data, device, precision);
  const Tensor train_labels = data.y[data.train_mask];
  const Tensor class_weights = config.balances() ? balancing_weights(spec, train_labels) : Tensor();
  const TestScores test_scores(spec, train_labels);
  checkpoint.describe(config, spec);

  const std::string title =
      fmt::format("{} on {} in {}", config.name_of("model"), source.title(), to_string(precision));
  std::optional<OutFolder> out;
  if (!options.out.empty() && rank() == 0) {
    out.emplace(
        options.out,
        Report{title, json_text(config.json(), 2), Score::of(spec.task), spec.class_names()},
        settings.file, on_note);
  }
  const TrainingProgress progress{0, int64_t{config.runs()} * config.epochs()};
  report(options, progress);
  on_note(fmt::format("Training {}, on {} ({}){}", title, to_string(device), device_name(device),
                      world_size() > 1 ? fmt::format(", as {} ranks", world_size()) : ""));
  return train_and_report({options, config, spec, data, side, class_weights, test_scores, precision,
                           checkpoint, out ? &*out : nullptr},
                          progress);
}

}  // namespace gnn
