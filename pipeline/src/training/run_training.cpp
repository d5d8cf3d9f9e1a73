#include <fmt/core.h>
#include <gnn/core/memory.h>
#include <gnn/core/profile.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/run_training.h>
#include <gnn/ranks/ranks.h>

#include "pipeline/src/atoms/atoms_problem.h"
#include "pipeline/src/atoms/atoms_settings.h"
#include "pipeline/src/parts/run_on_parts.h"
#include "pipeline/src/saved/saved_run.h"
#include "pipeline/src/thread_count_guard.h"
#include "pipeline/src/training/checkpoint_file.h"
#include "pipeline/src/training/out_folder.h"
#include "pipeline/src/training/problem.h"
#include "pipeline/src/training/run_scores.h"

namespace gnn::pipeline {
namespace {

struct Job {
  const TrainingOptions& options;
  const RunConfig& config;
  Problem& problem;
  Device device;
  Precision precision;
  CheckpointFile& checkpoint;
  /// Only the first rank has the folder.
  OutFolder* out;
};

void report(const TrainingOptions& options, const TrainingProgress& progress) {
  if (options.on_progress) options.on_progress(progress);
}

bool any_rank_stops(const TrainingOptions& options) {
  const int64_t stops = options.should_stop && options.should_stop() ? 1 : 0;
  return amax(all_gather(tensor({stops}))).item<int64_t>() != 0;
}

void set_conv_decay(const Job& job, const Module& model, Optimizer& optimizer) {
  const double factor = job.problem.spec().architecture.conv_decay_factor;
  if (factor == 1) return;
  std::vector<Parameter> convs;
  for (const auto& [name, parameter] : model.named_parameters()) {
    if (name.starts_with("convs.")) convs.push_back(parameter);
  }
  const double decay = job.config.json()["optimizer"]["weight_decay"];
  optimizer.add_group(convs, {.weight_decay = factor * decay});
}

void train_once(const Job& job, uint64_t seed, TrainingProgress& progress, RunScores& results) {
  const Score score = job.problem.score();
  manual_seed(seed);
  Module& model = job.problem.new_model();
  model.to(job.device);
  Trainer trainer(model, job.config.make_optimizer(score.goal), {.precision = job.precision});
  set_conv_decay(job, model, trainer.optimizer());
  History history = job.checkpoint.resume(trainer, score);
  progress.done += std::ssize(history.epochs);
  report(job.options, progress);
  if (job.out != nullptr) job.out->begin_run(history);

  FitPlan plan = job.problem.steps(job.config);
  plan.epochs = job.config.epochs();
  plan.validate = [&] { return job.problem.validate(); };
  plan.monitor = Monitor{job.problem.monitored(), score.goal};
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
  model.load_state_dict(history.best_weights);
  const Problem::Test test = trainer.evaluate([&] { return job.problem.test(); });
  for (const auto& [key, value] : test.scores)
    results.test_scores[key] += value / job.config.runs();
  if (job.out != nullptr && test.confusion.defined()) job.out->add_confusion(test.confusion);
  if (job.out != nullptr) job.out->set_parity(test.parity);
}

TrainingResult train_all(const Job& job, TrainingProgress progress) {
  std::optional<ProfileGuard> profile;
  if (job.options.profile) profile.emplace();
  const Device device = job.device;
  reset_peak_memory(device);
  RunScores scores;
  for (int run = 0; run < job.config.runs() && scores.is_finished; ++run) {
    train_once(job, static_cast<uint64_t>(job.config.seed()) + run, progress, scores);
  }
  const Tensor peak_bytes = amax(all_gather(tensor({memory_stats(device).peak_bytes})));
  TrainingResult result{.is_finished = scores.is_finished,
                        .runs = job.config.runs(),
                        .epochs = scores.epochs,
                        .step_ms = scores.median_step_ms(),
                        .peak_mb = peak_bytes.item<double>() / 1e6,
                        .device = device,
                        .precision = job.precision,
                        .profile = profile ? profile->table(SIZE_MAX) : ""};
  if (result.is_finished) {
    const Score score = job.problem.score();
    result.scores = scores.means(score);
    result.summary =
        summary_of(result, job.config.epochs(), score, job.problem.show(result.scores));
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
      fmt::format("{} {} {} {} {} {} {}", json_text(settings), options.checkpoint.string(),
                  options.checkpoint_every.value_or(0), options.resume, options.out.string(),
                  options.shard_features, options.partition);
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
    refuse_to_replace(source.schema_file, output);
    refuse_to_replace(settings.file, output);
  }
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

  const bool has_atoms = saved ? saved->spec.potential.has_value() : is_xyz_path(source.name);
  if (!has_atoms) refuse_settings_of_atoms(given);
  const bool is_typed = saved ? saved->spec.typed.has_value() : source.is_typed();
  if (has_atoms && options.partition)
    throw UsageError("--partition cuts one graph, and does not apply to frames of atoms");
  const bool on_parts = trains_on_parts(source, options, is_typed);
  if (options.shard_features && !is_typed && !has_atoms &&
      (given.fanout().empty() || !source.is_file())) {
    throw UsageError("--shard-features needs an HDF5 graph file, and --fanout");
  }
  source.options.shard_features = options.shard_features;
  const SavedRun* resumed = saved ? &*saved : nullptr;
  const Workplace workplace{device, precision, on_note};
  const auto [config, problem] = has_atoms  ? prepare_atoms_run(source, layers, resumed, workplace)
                                 : is_typed ? prepare_typed_run(source, layers, resumed, workplace)
                                 : on_parts
                                     ? prepare_run_on_parts(source, layers, resumed, workplace)
                                     : prepare_graph_run(source, layers, resumed, workplace);
  const ModelSpec& spec = problem->spec();
  checkpoint.describe(config, spec);

  const std::string title =
      fmt::format("{} on {} in {}", config.name_of("model"), source.title(), to_string(precision));
  std::optional<OutFolder> out;
  if (!options.out.empty() && rank() == 0) {
    out.emplace(options.out,
                Report{title, json_text(config.json(), 2), problem->score(), spec.class_names()},
                settings.file, on_note);
  }
  const TrainingProgress progress{0, int64_t{config.runs()} * config.epochs()};
  report(options, progress);
  on_note(fmt::format("Training {}, on {} ({}){}", title, to_string(device), device_name(device),
                      world_size() > 1 ? fmt::format(", as {} ranks", world_size()) : ""));
  return train_and_report(
      {options, config, *problem, device, precision, checkpoint, out ? &*out : nullptr}, progress);
}

}  // namespace gnn
