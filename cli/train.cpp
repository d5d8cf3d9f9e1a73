#include <fmt/core.h>
#include <gnn/core/memory.h>
#include <gnn/ops/random.h>
#include <gnn/train/node_classification.h>

#include "cli/checkpoint_file.h"
#include "cli/notice.h"
#include "cli/out_folder.h"
#include "cli/progress_bar.h"
#include "cli/scores.h"
#include "cli/statistics.h"
#include "cli/stop_signal.h"

namespace gnn::cli {
namespace {

struct Results {
  std::vector<double> test_accuracy, val_accuracy, final_loss;
  std::vector<double> step_ms;  ///< of every epoch that ran here
  size_t epochs = 0;            ///< of the last run
};

struct Job {
  const RunConfig& config;
  const Data& data;
  Precision precision;
  CheckpointFile& checkpoint;
  OutFolder* out;
};

void train_once(const Job& job, uint64_t seed, ProgressBar& progress, Results& results) {
  const Data& data = job.data;
  manual_seed(seed);
  const auto model = job.config.make_model(data);
  Trainer trainer(*model, job.config.make_optimizer(), {.precision = job.precision});
  History history = job.checkpoint.resume(trainer);
  progress.start_at(std::ssize(history.epochs));
  if (job.out != nullptr) job.out->begin_run(history);

  const auto forward = [&] { return model->forward(data); };
  FitPlan plan = node_classification(data, forward);
  plan.epochs = job.config.epochs();
  plan.validate = [&] { return scores_of(forward(), data); };
  plan.patience = job.config.patience();
  // The checkpoint must hold the last weights, for the run to go on from them.
  plan.restore_best = false;
  plan.stop_when = [](const History&) { return stop_signal() != 0; };
  plan.callbacks = {[&](const History& so_far) {
    const EpochRecord& record = so_far.epochs.back();
    results.step_ms.push_back(record.step_ms);
    if (job.out != nullptr) job.out->add_epoch(record);
    job.checkpoint.save_if_due(trainer, so_far, job.config);
    progress.advance(fmt::format("loss {:.4f}  validation {:.1f} %", record.loss,
                                 100 * record.metrics.at("val_accuracy")));
  }};
  history = trainer.fit(plan, std::move(history));
  job.checkpoint.save(trainer, history, job.config);
  results.epochs = history.epochs.size();
  if (history.epochs.empty()) return;

  if (stop_signal() == 0) progress.leave_out(plan.epochs - std::ssize(history.epochs));
  results.test_accuracy.push_back(history.best().metrics.at("test_accuracy"));
  results.val_accuracy.push_back(history.best().metrics.at("val_accuracy"));
  results.final_loss.push_back(history.epochs.back().loss);
  if (job.out == nullptr) return;
  model->load_state_dict(history.best_weights);
  job.out->add_confusion(
      confusion_matrix(trainer.evaluate(forward)[data.test_mask], data.y[data.test_mask]));
}

Results train_all(const Job& job) {
  Results results;
  ProgressBar progress(int64_t{job.config.runs()} * job.config.epochs());
  for (int run = 0; run < job.config.runs() && stop_signal() == 0; ++run) {
    train_once(job, static_cast<uint64_t>(job.config.seed()) + run, progress, results);
  }
  return results;
}

std::string summary(const Results& results, const RunConfig& config, double peak_mb) {
  const std::string spread = fmt::format(
      " ± {:.1f} over {} runs,", 100 * standard_deviation(results.test_accuracy), config.runs());
  const bool stopped_early = config.runs() == 1 && std::cmp_less(results.epochs, config.epochs());
  return fmt::format(
      "Test accuracy {:.1f} %{} at the best validation epoch\n"
      "Final loss {:.4f}{}, {}{:.1f} MB at the peak",
      100 * average(results.test_accuracy), config.runs() > 1 ? spread : "",
      average(results.final_loss),
      stopped_early ? fmt::format(" at the early stop after epoch {}", results.epochs) : "",
      results.step_ms.empty() ? "" : fmt::format("{:.3g} ms a step, ", median(results.step_ms)),
      peak_mb);
}

RunConfig config_of(const TrainFlags& flags, const CheckpointFile& checkpoint) {
  std::vector<ConfigLayer> layers;
  if (const auto& saved = checkpoint.saved_settings()) layers.push_back(*saved);
  if (flags.config) layers.push_back(ConfigLayer::of_file(*flags.config));
  layers.push_back(ConfigLayer::of_flags(flags.compute, flags.settings));
  return RunConfig(layers);
}

}  // namespace

void train(const TrainFlags& flags) {
  CheckpointFile checkpoint(flags);
  const RunConfig config = config_of(flags, checkpoint);
  const Precision precision = config.compute().select_precision();
  const Device device = config.compute().select_device();
  config.make_optimizer();  // for its checks, before any file is touched
  checkpoint.check(config);
  const Data data =
      placed(with_recipe_features(load_dataset(config.name_of("data"))), device, precision);
  const std::string title = fmt::format("{} on {} in {}", config.name_of("model"),
                                        config.name_of("data"), describe(precision));
  std::optional<OutFolder> out;
  if (flags.out) out.emplace(*flags.out, config, title);
  if (flags.checkpoint || flags.out) defer_stop_signals();
  notice(fmt::format("Training {}, on {} ({})\n", title, to_string(device), device_name(device)));
  reset_peak_memory(device);

  Results results;
  try {
    results = train_all({config, data, precision, checkpoint, out ? &*out : nullptr});
    if (stop_signal() != 0) {
      const bool is_saved = flags.checkpoint && results.epochs > 0;
      throw Interrupted(
          fmt::format("stopped after epoch {}{}", results.epochs,
                      is_saved ? "; it is saved, and --resume goes on from there" : ""),
          stop_signal());
    }
  } catch (const Error& error) {
    if (out) out->write_report(fmt::format("The run did not finish: {}", error.what()));
    throw;
  }
  const double peak_mb = static_cast<double>(memory_stats(device).peak_bytes) / 1e6;
  if (out) out->write_report(summary(results, config, peak_mb));
  if (!flags.json) return fmt::print("{}\n", summary(results, config, peak_mb));
  const nlohmann::ordered_json result = {
      {"test_accuracy", average(results.test_accuracy)},
      {"test_accuracy_std", standard_deviation(results.test_accuracy)},
      {"val_accuracy", average(results.val_accuracy)},
      {"final_loss", average(results.final_loss)},
      {"step_ms", results.step_ms.empty() ? 0 : median(results.step_ms)},
      {"peak_mb", peak_mb},
      {"device", to_string(device)},
      {"precision", describe(precision)},
      {"runs", config.runs()},
      {"epochs", results.epochs}};
  fmt::print("{}\n", result.dump());
}

}  // namespace gnn::cli
