#include <fmt/core.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/predictor.h>

#include "datasets/internal/consistency.h"
#include "io/internal/file.h"
#include "pipeline/src/atoms/served_potential.h"
#include "pipeline/src/serving/plain_model.h"
#include "pipeline/src/serving/write_predictions.h"
#include "pipeline/src/thread_count_guard.h"

namespace gnn {
namespace {

using pipeline::ServedModel;
using pipeline::ThreadCountGuard;

Predictions finished_predictions(Predictions predictions) {
  predictions.out = upcast(predictions.out).to(Device::cpu());
  if (!all(isfinite(predictions.out)).item<bool>()) {
    throw Error(
        "some outputs are NaN or infinite; look for such values in the features and the weights, "
        "or try a wider precision");
  }
  return predictions;
}

Predictions predictions_for_files(const ServedModel& model, const Settings& settings,
                                  const std::string& output) {
  const NoGradGuard no_grad;
  return finished_predictions(model.run_on_files(settings, output));
}

Recommendations recommendations_for(const ServedModel& model, const RecommendationRequest& request,
                                    const std::string& output) {
  if (request.top < 1) throw UsageError(fmt::format("top must be at least 1, got {}", request.top));
  const ThreadCountGuard threads(model.threads);
  const NoGradGuard no_grad;
  return model.recommend(request, output);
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
  const GraphDataset adapted = model_->adapted(dataset);
  const PrecisionGuard compute(model_->precision.compute);
  const NoGradGuard no_grad;
  return finished_predictions(model_->run(adapted));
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
  return predictions_for_files(*model_, files, "");
}

WrittenPredictions Predictor::predict_to_file(const Settings& settings,
                                              const std::filesystem::path& out) const {
  const ThreadCountGuard threads(model_->threads);
  if (predicts_forces()) return pipeline::predict_xyz_file(*model_, settings, out);
  if (!pipeline::is_predictions_file(out)) {
    throw UsageError(fmt::format("{}: --out must end in .npy, .csv or .jsonl", out.string()));
  }
  detail::require_writable(out);
  pipeline::refuse_to_replace(settings.file, out);
  const Predictions predictions = predictions_for_files(*model_, settings, out);
  return {predictions.out.size(0), predictions.out.size(1),
          pipeline::write_predictions(out, predictions, model_->on_note)};
}

bool Predictor::predicts_links() const { return model_->predicts_links(); }

Recommendations Predictor::recommend(const RecommendationRequest& request) const {
  return recommendations_for(*model_, request, "");
}

WrittenPredictions Predictor::recommend_to_file(const RecommendationRequest& request,
                                                const std::filesystem::path& out) const {
  if (!pipeline::is_recommendations_file(out))
    throw UsageError(fmt::format("{}: for links, --out must end in .csv or .jsonl", out.string()));
  detail::require_writable(out);
  pipeline::refuse_to_replace(request.data.file, out);
  const Recommendations links = recommendations_for(*model_, request, out);
  return {sum(links.top.targets >= 0).item<int64_t>(), 1,
          pipeline::write_recommendations(out, links, model_->on_note)};
}

Device Predictor::device() const { return model_->device; }
const Precision& Predictor::precision() const { return model_->precision; }
const Module& Predictor::module() const { return model_->module(); }

}  // namespace gnn
