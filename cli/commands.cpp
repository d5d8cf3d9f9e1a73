#include "cli/commands.h"

#include <gnn/importer/import_model.h>
#include <gnn/pipeline/convert.h>
#include <gnn/pipeline/predict_imported.h>

#include "cli/json_output.h"
#include "cli/program.h"
#include "cli/progress_bar.h"
#include "cli/stop_signal.h"

namespace gnn::cli {
namespace {

TrainingResult train_with_progress_bar(const Flags& flags) {
  Settings settings = flags.settings;
  settings.set(flags.compute);
  TrainingOptions options = flags.training;
  std::optional<ProgressBar> bar;
  options.on_progress = [&](const TrainingProgress& progress) {
    if (!bar) {
      // Until now there was nothing to save, so Ctrl-C could end the process at once.
      if (!options.checkpoint.empty() || !options.out.empty()) defer_stop_signals();
      bar.emplace();
    }
    bar->show(progress);
  };
  options.should_stop = has_stop_signal;
  return run_training(settings, options);
}

PredictorOptions predictor_options(const Flags& flags) {
  return {.compute = flags.compute,
          .weights = flags.last ? SavedWeights::Last : SavedWeights::Best,
          .weights_prefix = flags.weights_prefix};
}

void print_json(Json result, Device device, const Precision& precision) {
  result["device"] = to_string(device);
  result["precision"] = to_string(precision);
  fmt::print("{}\n", json_text(result));
}

void predict_with_imported(const Flags& flags) {
  if (!flags.weights.empty())
    throw UsageError("--weights goes with a model's JSON; this file has its own");
  if (flags.inputs.empty() == flags.settings.values.empty())
    throw UsageError("this model needs either --inputs, or --dataset and its flags");
  const WrittenOutputs written = predict_imported(flags.model, flags.inputs, flags.settings,
                                                  flags.out, predictor_options(flags));
  Json shapes = Json::object();
  std::string line = "Wrote " + flags.out;
  for (const auto& [name, shape] : written.outputs) {
    line += fmt::format("{} {} {}", shapes.empty() ? ":" : ",", json_text(name), to_string(shape));
    shapes[name] = shape;
  }
  const Json result = {{"out", flags.out},
                       {"shapes", shapes},
                       {"device", to_string(written.device)},
                       {"precision", written.precision}};
  fmt::print("{}\n", flags.json ? json_text(result) : line);
}

}  // namespace

void train(const Flags& flags) {
  const TrainingResult result = train_with_progress_bar(flags);
  if (rank() == 0) std::fputs(result.profile.c_str(), stderr);
  if (!result.is_finished) throw Interrupted(result.summary, stop_signal());
  if (rank() > 0) return;
  if (!flags.json) return fmt::print("{}\n", result.summary);
  Json figures = result.scores;
  figures.update({{"step_ms", result.step_ms},
                  {"peak_mb", result.peak_mb},
                  {"ranks", world_size()},
                  {"runs", result.runs},
                  {"epochs", result.epochs}});
  print_json(figures, result.device, result.precision);
}

void eval(const Flags& flags) {
  const Evaluation result =
      evaluate_checkpoint(flags.checkpoint, flags.settings, predictor_options(flags));
  if (!flags.json) return fmt::print("{}\n", result.summary);
  print_json(result.scores, result.device, result.precision);
}

void predict(const Flags& flags) {
  if (!flags.model.empty() && is_model_file(flags.model)) return predict_with_imported(flags);
  if (!flags.inputs.empty())
    throw UsageError("--inputs goes with a --model that is a .pt2 or .onnx file");
  if (flags.checkpoint.empty() && flags.weights.empty())
    throw UsageError(
        "--model and --weights, or --checkpoint, are required, unless --model is a .pt2 or .onnx "
        "file");
  const PredictorOptions options = predictor_options(flags);
  const Predictor predictor = flags.checkpoint.empty()
                                  ? Predictor::from_weights(flags.model, flags.weights, options)
                                  : Predictor(flags.checkpoint, options);
  RecommendationRequest request{.sources = flags.sources, .data = flags.settings};
  request.top = flags.top.value_or(request.top);
  const bool recommends = predictor.predicts_links() || flags.top || !flags.sources.empty();
  const auto [rows, outputs, guarded_cells] =
      recommends ? predictor.recommend_to_file(request, flags.out)
                 : predictor.predict_to_file(flags.settings, flags.out);
  if (!flags.json && recommends) return fmt::print("Wrote {}: {} new links\n", flags.out, rows);
  if (!flags.json && predictor.predicts_forces()) {
    const AtomUnits& units = predictor.potential_spec().units;
    return fmt::print("Wrote {}: energies and forces of {} frames, in {} and {}\n", flags.out, rows,
                      units.energy, units.length);
  }
  if (!flags.json)
    return fmt::print("Wrote {}: {} rows, from {} outputs each\n", flags.out, rows, outputs);
  print_json(
      {{"out", flags.out}, {"rows", rows}, {"outputs", outputs}, {"guarded_cells", guarded_cells}},
      predictor.device(), predictor.precision());
}

void convert(const Flags& flags) {
  Json result;
  std::string line = "Wrote " + flags.out;
  for (const auto& [what, count] : gnn::convert(flags.settings, flags.out)) {
    result[what] = count;
    line += fmt::format(", {} {}", what, count);
  }
  result["out"] = flags.out;
  fmt::print("{}\n", flags.json ? json_text(result) : line);
}

}  // namespace gnn::cli
