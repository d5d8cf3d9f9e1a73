#include <fmt/core.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/predictor.h>

#include "datasets/internal/consistency.h"
#include "io/internal/file.h"
#include "pipeline/src/serving/plain_model.h"
#include "pipeline/src/serving/write_predictions.h"
#include "pipeline/src/thread_count_guard.h"

namespace gnn {
namespace {

using pipeline::ServedModel;
using pipeline::ThreadCountGuard;

Predictions predictions_for(const ServedModel& model, const GraphDataset& dataset) {
  const PrecisionGuard compute(model.precision.compute);
  const NoGradGuard no_grad;
  Predictions predictions = model.run(dataset);
  predictions.out = upcast(predictions.out).to(Device::cpu());
  if (!all(isfinite(predictions.out)).item<bool>()) {
    throw Error(
        "some outputs are NaN or infinite; look for such values in the features and the weights, "
        "or try a wider precision");
  }
  return predictions;
}

}  // namespace

Predictor::Predictor(std::shared_ptr<const ServedModel> model) : model_(std::move(model)) {}

Predictor::Predictor(const std::filesystem::path& checkpoint, const PredictorOptions& options) {
  const ThreadCountGuard threads(options.compute.threads);
  model_ = pipeline::open_checkpoint(checkpoint, options);
}

Predictor Predictor::from_weights(const std::filesystem::path& model_json,
                                  const std::filesystem::path& weights,
                                  const PredictorOptions& options) {
  const ThreadCountGuard threads(options.compute.threads);
  return Predictor(pipeline::plain_model_of_files(model_json, weights, options));
}

GraphDataset Predictor::read(const Settings& settings) const {
  const ThreadCountGuard threads(model_->threads);
  return model_->read(settings, "");
}

Predictions Predictor::predict(const GraphDataset& dataset) const {
  const ThreadCountGuard threads(model_->threads);
  detail::require_consistent("Predictor", dataset);
  return predictions_for(*model_, model_->adapted(dataset));
}

Predictions Predictor::predict(const Batch& graphs) const {
  model_->require_data_to_suffice();
  return predict(GraphDataset{graphs});
}

Predictions Predictor::predict(const Data& graph) const { return predict(Batch{graph}); }

Predictions Predictor::predict(const std::filesystem::path& graph,
                               const std::filesystem::path& nodes) const {
  const ThreadCountGuard threads(model_->threads);
  Settings files = {{"data", graph.string()}};
  if (!nodes.empty()) files.values["data.nodes"] = nodes.string();
  return predictions_for(*model_, read(files));
}

WrittenPredictions Predictor::predict_to_file(const Settings& settings,
                                              const std::filesystem::path& out) const {
  const ThreadCountGuard threads(model_->threads);
  if (!pipeline::is_predictions_file(out)) {
    throw UsageError(fmt::format("{}: --out must end in .npy, .csv or .jsonl", out.string()));
  }
  detail::require_writable(out);
  pipeline::refuse_to_replace(settings.file, out);
  const Predictions predictions = predictions_for(*model_, model_->read(settings, out));
  return {predictions.out.size(0), predictions.out.size(1),
          pipeline::write_predictions(out, predictions, model_->on_note)};
}

Device Predictor::device() const { return model_->device; }
const Precision& Predictor::precision() const { return model_->precision; }
const Module& Predictor::module() const { return model_->module(); }

}  // namespace gnn
