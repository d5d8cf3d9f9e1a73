#include <fmt/core.h>
#include <gnn/core/part.h>
#include <gnn/indexing/put.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/parts.h>
#include <gnn/ranks/ranks.h>

#include "datasets/internal/undirected.h"
#include "distributed/internal/replicas.h"
#include "io/internal/file.h"
#include "pipeline/src/exact_type.h"
#include "pipeline/src/parts/part_inputs.h"
#include "pipeline/src/serving/trained_model.h"
#include "pipeline/src/serving/write_predictions.h"
#include "pipeline/src/thread_count_guard.h"

namespace gnn::pipeline {
namespace {

/// This rank's inputs, and predictions that lack only their outputs.
std::pair<DataPart, Predictions> part_to_predict(const TrainedModel& model,
                                                 const Settings& settings, const std::string& out) {
  const ModelSpec& spec = model.saved().spec;
  DataSource source = model.saved().data_source(settings, SavedRun::Use::Predicting);
  if (!source.is_file() || !holds_parts(source.name)) {
    GraphDataset whole = model.read(settings, out);
    model.note_other_edges(whole.data.edge_weight.defined(),
                           [&] { return detail::seems_undirected(whole.data.edge_index); });
    const Predictions names{{}, spec.task, whole.node_ids, whole.first_id, spec.class_names()};
    return {encoded_part(spec, std::move(whole), model.precision, model.on_note), names};
  }
  model.protect_inputs_from(out);
  source.protect_from(out);
  source.options.dtype = exact_type(model.precision);
  const detail::OwnRows own = read_share(source, model.on_note);
  model.note_other_edges(own.dataset.data.edge_weight.defined(),
                         [&] { return detail::seems_undirected(own); });
  return {encoded_part(spec, own, model.precision, model.on_note),
          {{}, spec.task, detail::gather_node_ids(own), own.dataset.first_id, spec.class_names()}};
}

/// All rows in the whole graph's order, on the first rank. The others get none.
Tensor on_first_rank(const Tensor& rows, const Tensor& ids) {
  std::vector<int64_t> counts(world_size());
  counts[0] = ids.numel();
  const Tensor all = RowExchange(rows, counts).finish();
  const Tensor all_ids = RowExchange(ids, counts).finish();
  return rank() == 0 ? index_put(all, {all_ids}, all) : all;
}

}  // namespace
}  // namespace gnn::pipeline

namespace gnn {

bool predicts_from_parts(const std::filesystem::path& checkpoint, const Settings& settings) {
  using namespace pipeline;
  if (!nlohmann::json::parse(checkpoint_config(checkpoint), nullptr, false).contains("data"))
    return false;
  const SavedRun saved = SavedRun::read(checkpoint);
  if (saved.spec.typed || saved.spec.potential) return false;
  const DataSource source = saved.data_source(settings, SavedRun::Use::Predicting);
  return source.is_file() && holds_parts(source.name);
}

PartPredictions predict_on_parts(const std::filesystem::path& checkpoint, const Settings& settings,
                                 const std::filesystem::path& out,
                                 const PredictorOptions& options) {
  using namespace pipeline;
  const ThreadCountGuard threads(options.compute.threads);
  SavedRun saved = SavedRun::read(checkpoint);
  if (saved.spec.typed) refuse_typed_parts(saved.data_source(settings, SavedRun::Use::Predicting));
  if (saved.spec.encoder.has_many_graphs || saved.spec.potential)
    throw UsageError("only one graph is cut into parts, and this is a model of many graphs");
  if (!is_predictions_file(out))
    throw UsageError(fmt::format("{}: --out must end in .npy, .csv or .jsonl", out.string()));
  refuse_to_replace(settings.file, out);
  detail::fail_together([&] {
    if (rank() == 0) detail::require_writable(out);
  });
  const TrainedModel model(std::move(saved), options);
  auto [part, predictions] = part_to_predict(model, settings, out);
  part.rows = placed(part.rows, model.device, model.precision);
  const Tensor n_id = part.n_id;
  const Batch data{partitioned_data(std::exchange(part, {}))};

  const PrecisionGuard compute(model.precision.compute);
  const NoGradGuard no_grad;
  const Tensor own = upcast(local_rows(model.network().predict(data, {}))).to(Device::cpu());
  predictions.out = on_first_rank(own, n_id);
  WrittenPredictions written{data.num_nodes(), own.size(1)};
  detail::fail_together([&, &all = predictions] {
    if (rank() > 0) return;
    if (!gnn::all(isfinite(all.out)).item<bool>()) {
      throw Error(
          "some outputs are NaN or infinite; look for such values in the features and the weights, "
          "or try a wider precision");
    }
    written.guarded_cells = write_predictions(out, all, model.on_note);
  });
  return {written, model.device, model.precision};
}

}  // namespace gnn
