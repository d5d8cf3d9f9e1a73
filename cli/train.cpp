#include <fmt/core.h>
#include <gnn/core/memory.h>
#include <gnn/core/profile.h>
#include <gnn/ops/random.h>
#include <gnn/train/metrics.h>

#include "cli/checkpoint_file.h"
#include "cli/notice.h"
#include "cli/out_folder.h"
#include "cli/progress_bar.h"
#include "cli/recipe.h"
#include "cli/saved_run.h"
#include "cli/scores.h"
#include "cli/statistics.h"
#include "cli/stop_signal.h"
#include "cli/training_data.h"

namespace gnn::cli {
namespace {

constexpr int64_t kMaxClassesInReport = 100;

struct Results {
  std::vector<double> test_score, val_score, final_loss;
  std::vector<double> step_ms;  ///< of every epoch that ran here
  Metrics test_scores;          ///< the means over the runs
  bool is_finished = true;
  size_t epochs = 0;  ///< of the last run
};

struct Job {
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

void train_once(const Job& job, uint64_t seed, ProgressBar& progress, Results& results) {
  const Score score = Score::of(job.spec.task);
  manual_seed(seed);
  Network network(job.spec);
  network.use(job.side_inputs);
  network.module().to(job.data.x.device());
  Trainer trainer(network.module(), job.config.make_optimizer(score.goal),
                  {.precision = job.precision});
  History history = job.checkpoint.resume(trainer, score);
  progress.start_at(std::ssize(history.epochs));
  if (job.out != nullptr) job.out->begin_run(history);

  const Batch data = scored_part(job.data);
  const auto predict = [&] { return network.predict(data); };
  FitPlan plan = steps_for(network, job.data, job.config, job.class_weights);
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
    results.is_finished = stop_signal() == 0;
    return !results.is_finished;
  };
  plan.callbacks = {[&](const History& so_far) {
    const EpochRecord& record = so_far.epochs.back();
    results.step_ms.push_back(record.step_ms);
    if (job.out != nullptr) job.out->add_epoch(record);
    job.checkpoint.save_if_due(trainer, so_far);
    progress.advance(fmt::format("loss {:.4f}  validation {}", record.loss,
                                 score.show(record.metrics.at(score.key_for("val")))));
  }};
  history = trainer.fit(plan, std::move(history));
  results.is_finished ? job.checkpoint.save_finished(trainer, history)
                      : job.checkpoint.save(trainer, history);
  results.epochs = history.epochs.size();
  if (history.epochs.empty()) return;

  if (results.is_finished) progress.leave_out(plan.epochs - std::ssize(history.epochs));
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

Results train_all(const Job& job) {
  Results results;
  ProgressBar progress(int64_t{job.config.runs()} * job.config.epochs());
  for (int run = 0; run < job.config.runs() && results.is_finished; ++run) {
    train_once(job, static_cast<uint64_t>(job.config.seed()) + run, progress, results);
  }
  return results;
}

std::string summary(const Results& results, const RunConfig& config, const Score& score,
                    const TestScores& test_scores, double peak_mb) {
  const std::string spread =
      fmt::format(" ± {} over {} runs,", score.show(standard_deviation(results.test_score), false),
                  config.runs());
  const bool stopped_early = config.runs() == 1 && std::cmp_less(results.epochs, config.epochs());
  return fmt::format(
      "Test {} {}{} at the best validation epoch{}\n"
      "Final loss {:.4f}{}, {}{:.1f} MB at the peak",
      score.name, score.show(average(results.test_score)), config.runs() > 1 ? spread : "",
      test_scores.show(results.test_scores), average(results.final_loss),
      stopped_early ? fmt::format(" at the early stop after epoch {}", results.epochs) : "",
      results.step_ms.empty() ? "" : fmt::format("{:.3g} ms a step, ", median(results.step_ms)),
      peak_mb);
}

std::vector<ConfigLayer> layers_of(const TrainFlags& flags, const CheckpointFile& checkpoint) {
  std::vector<ConfigLayer> layers;
  if (const auto& saved = checkpoint.saved()) layers.push_back(saved->settings);
  if (flags.config) layers.push_back(ConfigLayer::of_file(*flags.config));
  layers.push_back(ConfigLayer::of_flags(flags.compute, flags.settings));
  return layers;
}

// Tasks that were meant as separate runs would otherwise train one model with mixed settings.
void require_same_on_all_ranks(const RunConfig& config, const TrainFlags& flags) {
  Json settings = config.json();
  for (const char* key : {"device", "threads"}) settings.erase(key);
  const std::string text =
      fmt::format("{} {} {} {} {} {}", json_text(settings), flags.checkpoint.value_or(""),
                  flags.checkpoint_every.value_or(0), flags.resume, flags.out.value_or(""),
                  flags.shard_features);
  const auto own = static_cast<int64_t>(std::hash<std::string>()(text));
  const std::vector<int64_t> all = all_gather(tensor({own})).to_vector<int64_t>();
  if (std::ranges::count(all, own) == std::ssize(all)) return;
  throw UsageError(
      "the ranks train one model, and their settings differ; for separate runs under one launcher, "
      "set GNN_JOIN_RANKS=0");
}

void protect_inputs(const TrainFlags& flags, const DataSource& source,
                    const CheckpointFile& checkpoint) {
  std::vector<std::string> outputs = checkpoint.paths();
  if (flags.out) {
    for (const std::string& file : OutFolder::files_in(*flags.out)) {
      if (flags.checkpoint) refuse_to_replace(*flags.checkpoint, file);
      outputs.push_back(file);
    }
  }
  for (const std::string& output : outputs) {
    refuse_to_replace(source.name, output);
    refuse_to_replace(source.options.nodes, output);
    if (flags.config) refuse_to_replace(*flags.config, output);
  }
}

/// A resumed run reads its data as it did at first, with the same classes and split.
GraphDataset load_training_data(DataSource source, const std::optional<SavedRun>& saved) {
  if (saved) source.options.schema = saved->spec.encoder.schema;
  if (saved && source.is_file()) source.options.task = saved->spec.task;
  GraphDataset dataset = source.load();
  require_labels_and_split(dataset, source);
  if (source.options.shard_features && dataset.has_many_graphs())
    throw UsageError("--shard-features is for one graph, not many");
  if (saved) saved->spec.align_labels(dataset);
  return dataset;
}

}  // namespace

void train(const TrainFlags& flags) {
  CheckpointFile checkpoint(flags);
  std::vector<ConfigLayer> layers = layers_of(flags, checkpoint);
  const RunConfig given(layers);
  const Precision precision = given.compute().select_precision();
  const Device device = given.compute().select_device();
  given.make_optimizer(Goal::Maximize);  // for its checks, before any file is touched
  require_same_on_all_ranks(given, flags);
  DataSource source = given.data_source();
  protect_inputs(flags, source, checkpoint);
  checkpoint.check(given);

  if (flags.shard_features && (given.fanout().empty() || !source.is_file())) {
    throw UsageError("--shard-features needs an HDF5 graph file, and --fanout");
  }
  source.options.shard_features = flags.shard_features;
  const std::optional<SavedRun>& saved = checkpoint.saved();
  GraphDataset dataset = load_training_data(source, saved);
  layers.insert(layers.begin(), defaults_for(dataset, given));
  const RunConfig config(layers);
  const ModelSpec spec = saved ? saved->spec : ModelSpec::fit(dataset, config);
  explain_inputs(dataset, spec, config);
  EncodedGraph encoded = spec.encode(std::exchange(dataset, {}));
  const SideInputs side = side_inputs(spec, encoded, device, precision);
  const Batch data = placed(std::exchange(encoded, {}).data, device, precision);
  const Tensor train_labels = data.y[data.train_mask];
  const Tensor class_weights = config.balances() ? balancing_weights(spec, train_labels) : Tensor();
  const TestScores test_scores(spec, train_labels);
  checkpoint.describe(config, spec);

  const Score score = Score::of(spec.task);
  const std::string title =
      fmt::format("{} on {} in {}", config.name_of("model"), source.title(), describe(precision));
  std::optional<OutFolder> out;
  if (flags.out && rank() == 0) {
    out.emplace(*flags.out, Report{title, json_text(config.json(), 2), score, spec.class_names()},
                flags.config);
  }
  if (flags.checkpoint || flags.out) defer_stop_signals();
  notice(fmt::format("Training {}, on {} ({}){}\n", title, to_string(device), device_name(device),
                     world_size() > 1 ? fmt::format(", as {} ranks", world_size()) : ""));
  reset_peak_memory(device);

  Results results;
  try {
    std::optional<ProfileGuard> profile;
    if (flags.profile) profile.emplace();
    results = train_all({config, spec, data, side, class_weights, test_scores, precision,
                         checkpoint, out ? &*out : nullptr});
    if (profile) notice(profile->table(SIZE_MAX));
    if (!results.is_finished) {
      const bool is_saved = flags.checkpoint && results.epochs > 0;
      throw Interrupted(
          fmt::format("stopped after epoch {}{}", results.epochs,
                      is_saved ? fmt::format("; it is saved in {}, and --resume goes on from there",
                                             checkpoint.working_path())
                               : ""),
          stop_signal());
    }
  } catch (const Error& error) {
    if (out) out->write_report(fmt::format("The run did not finish: {}", error.what()));
    throw;
  }
  const double peak_mb = static_cast<double>(memory_stats(device).peak_bytes) / 1e6;
  if (out) out->write_report(summary(results, config, score, test_scores, peak_mb));
  if (rank() > 0) return;
  if (!flags.json) return fmt::print("{}\n", summary(results, config, score, test_scores, peak_mb));
  Json result = {{score.key_for("test"), average(results.test_score)},
                 {score.key_for("test") + "_std", standard_deviation(results.test_score)},
                 {score.key_for("val"), average(results.val_score)},
                 {"final_loss", average(results.final_loss)},
                 {"step_ms", results.step_ms.empty() ? 0 : median(results.step_ms)},
                 {"peak_mb", peak_mb},
                 {"device", to_string(device)},
                 {"precision", describe(precision)},
                 {"ranks", world_size()},
                 {"runs", config.runs()},
                 {"epochs", results.epochs}};
  result.update(results.test_scores);
  fmt::print("{}\n", result.dump());
}

}  // namespace gnn::cli
