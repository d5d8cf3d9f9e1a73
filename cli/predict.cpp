#include <fmt/core.h>
#include <gnn/io/npy.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/predictions.h>

#include "cli/commands.h"
#include "cli/notice.h"
#include "cli/ready_model.h"
#include "cli/saved_run.h"
#include "gnn/internal/base/text.h"
#include "io/internal/file.h"

namespace gnn::cli {
namespace {

struct Outcome {
  Predictions predictions;
  Device device;
  Precision precision;
};

GraphDataset load(DataSource source, const PredictFlags& flags) {
  source.protect_from(flags.out);
  source.options.draw_split = false;
  return source.load();
}

Outcome run_ready_model(const ReadyModel& model, const PredictFlags& flags) {
  const Precision precision = flags.compute.select_precision();
  const Device device = flags.compute.select_device();
  DataSource source = data_source_of(flags.settings);
  const std::optional<Task> task = std::exchange(source.options.task, std::nullopt);
  source.options.skip_labels = true;
  const GraphDataset dataset = load(source, flags);
  const Tensor out = model.run(dataset.data, device, precision);
  const Task likely = out.size(1) == 1 ? Task::Regression : Task::Classification;
  return {{out, task.value_or(likely), dataset.node_ids, dataset.first_id}, device, precision};
}

Outcome run_trained_model(const SavedRun& run, const PredictFlags& flags, SavedWeights which) {
  RunConfig({run.settings}).data_source().protect_from(flags.out);
  SavedModel model(run, flags.compute, which);
  GraphDataset dataset = load(run.data_source(flags.settings, SavedRun::Use::Predicting), flags);
  const Batch data = model.place_with(dataset);
  if (run.spec.encoder.has_many_graphs) dataset.node_ids.clear();
  const PrecisionGuard compute(model.precision.compute);
  const NoGradGuard no_grad;
  return {{model.network.predict(data), run.spec.task, std::move(dataset.node_ids),
           dataset.first_id, run.spec.class_names()},
          model.device,
          model.precision};
}

/// Returns the count of cells that it has guarded.
int64_t write_csv(const std::string& path, const Predictions& predictions) {
  const Predictions::Csv csv = predictions.to_csv();
  detail::write_file_atomically(path, csv.text);
  if (csv.guarded_cells == 0) return 0;
  notice(fmt::format(
      "Cells that a spreadsheet would run as formulas have an apostrophe before them: {}, such as "
      "{}; --out FILE.jsonl has them as they were\n",
      csv.guarded_cells, json_text(csv.first_guarded)));
  return csv.guarded_cells;
}

Outcome run_model(const PredictFlags& flags) {
  if (flags.checkpoint.empty()) {
    if (flags.model.empty())
      throw UsageError("--model and --weights, or --checkpoint, are required");
    return run_ready_model(ReadyModel::of_files(flags.model, flags.weights), flags);
  }
  const SavedWeights which = flags.last ? SavedWeights::Last : SavedWeights::Best;
  if (const auto model = ReadyModel::of_checkpoint(flags.checkpoint, which)) {
    return run_ready_model(*model, flags);
  }
  return run_trained_model(SavedRun::read(flags.checkpoint), flags, which);
}

}  // namespace

void predict(const PredictFlags& flags) {
  const std::string name = detail::lower_case(flags.out);
  if (!name.ends_with(".csv") && !name.ends_with(".jsonl") && !name.ends_with(".npy")) {
    throw UsageError(fmt::format("{}: --out must end in .npy, .csv or .jsonl", flags.out));
  }
  for (const std::string& input : {flags.checkpoint, flags.model, flags.weights}) {
    refuse_to_replace(input, flags.out);
  }
  detail::require_writable(flags.out);
  auto [predictions, device, precision] = run_model(flags);
  Tensor& out = predictions.out;
  out = out.to(DType::Float32).to(Device::cpu());
  if (!all(isfinite(out)).item<bool>()) {
    throw Error(
        "some outputs are NaN or infinite, so nothing is written; look at the weights, or "
        "try a wider precision");
  }
  const int64_t guarded = name.ends_with(".csv") ? write_csv(flags.out, predictions) : 0;
  if (name.ends_with(".jsonl")) detail::write_file_atomically(flags.out, predictions.to_jsonl());
  if (name.ends_with(".npy")) write_npy(flags.out, out);
  if (!flags.json) {
    return fmt::print("Wrote {}: {} rows, from {} outputs each\n", flags.out, out.size(0),
                      out.size(1));
  }
  fmt::print("{}\n", json_text({{"out", flags.out},
                                {"rows", out.size(0)},
                                {"outputs", out.size(1)},
                                {"guarded_cells", guarded},
                                {"device", to_string(device)},
                                {"precision", describe(precision)}}));
}

}  // namespace gnn::cli
