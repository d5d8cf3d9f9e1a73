#include <fmt/core.h>
#include <gnn/io/npy.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "cli/commands.h"
#include "cli/notice.h"
#include "cli/predictions.h"
#include "cli/ready_model.h"
#include "cli/saved_run.h"
#include "gnn/src/base/text.h"
#include "io/src/file.h"

namespace gnn::cli {
namespace {

struct Outcome {
  Predictions predictions;
  Device device;
  Precision precision;
};

std::function<std::string(int64_t)> node_ids_of(const GraphDataset& dataset) {
  return [names = GraphDataset{.node_ids = dataset.node_ids, .first_id = dataset.first_id}](
             int64_t node) { return names.id_of(node); };
}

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
  const GraphDataset dataset = load(source, flags);
  const Tensor out = model.run(dataset.data, device, precision);
  const Task likely = out.size(1) == 1 ? Task::Regression : Task::Classification;
  return {{out, task.value_or(likely), node_ids_of(dataset)}, device, precision};
}

/// Other data is read as the run's was, as far as that bears on the model.
DataSource source_for(const SavedRun& run, const PredictFlags& flags) {
  const DataSource trained = run.config.data_source();
  trained.protect_from(flags.out);
  const bool names_dataset = flags.settings.contains("/data/name"_json_pointer);
  nlohmann::json settings = flags.settings;
  if (!names_dataset) {
    settings = {{"data", run.config.json()["data"]}};
    if (flags.settings.contains("/data/nodes"_json_pointer)) settings["data"].erase("label");
    settings.merge_patch(flags.settings);
  }
  DataSource source = data_source_of(settings);
  source.options.undirected |= trained.options.undirected;
  const std::vector<std::string> columns = run.network.shape().feature_names;
  if (!source.options.nodes.empty() && !source.options.features && !columns.empty()) {
    source.options.features = columns;
  }
  return source;
}

Outcome run_trained_model(SavedRun run, const PredictFlags& flags) {
  const GraphDataset dataset = load(source_for(run, flags), flags);
  const Batch data = run.place_with(dataset);
  const DataShape shape = run.network.shape();
  const PrecisionGuard compute(run.precision.compute);
  const NoGradGuard no_grad;
  const auto graph_id = [first = dataset.first_id](int64_t graph) {
    return std::to_string(first + graph);
  };
  return {{run.network.predict(data), shape.task,
           shape.has_many_graphs ? graph_id : node_ids_of(dataset), shape.class_names},
          run.device,
          run.precision};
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
  return run_trained_model(SavedRun(flags.checkpoint, flags.compute, which), flags);
}

}  // namespace

void predict(const PredictFlags& flags) {
  const std::string name = detail::lower_case(flags.out);
  if (!name.ends_with(".csv") && !name.ends_with(".npy")) {
    throw UsageError(fmt::format("{}: --out must end in .npy or .csv", flags.out));
  }
  detail::require_writable(flags.out);
  auto [predictions, device, precision] = run_model(flags);
  Tensor& out = predictions.out;
  out = out.to(DType::Float32).to(Device::cpu());
  if (!all(isfinite(out)).item<bool>()) {
    notice("Some outputs are NaN or infinite; look at the weights, or try a wider precision\n");
  }
  name.ends_with(".csv") ? detail::write_file_atomically(flags.out, predictions.to_csv())
                         : write_npy(flags.out, out);
  if (!flags.json) {
    return fmt::print("Wrote {}: {} rows, from {} outputs each\n", flags.out, out.size(0),
                      out.size(1));
  }
  fmt::print("{}\n", json_text({{"out", flags.out},
                                {"rows", out.size(0)},
                                {"outputs", out.size(1)},
                                {"device", to_string(device)},
                                {"precision", describe(precision)}}));
}

}  // namespace gnn::cli
