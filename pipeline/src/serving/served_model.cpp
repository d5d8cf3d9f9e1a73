#include "pipeline/src/serving/served_model.h"

#include "pipeline/src/atoms/served_potential.h"
#include "pipeline/src/exact_type.h"
#include "pipeline/src/serving/plain_model.h"
#include "pipeline/src/serving/trained_model.h"
#include "pipeline/src/serving/typed_model.h"

namespace gnn::pipeline {

ServedModel::ServedModel(const ComputeOptions& compute, NoteHandler handler)
    : device(compute.select_device()),
      precision(compute.select_precision()),
      threads(compute.threads),
      on_note(std::move(handler)) {}

void ServedModel::place(Module& model) const { place_model(model, device, precision); }

void place_model(Module& model, Device device, const Precision& precision) {
  model.eval();
  model.to(device);
  model.to(precision.weights.value_or(DType::Float32));
}

GraphDataset ServedModel::load(DataSource source, const std::string& output) const {
  if (!output.empty()) source.protect_from(output);
  source.options.draw_split = false;
  source.options.dtype = exact_type(precision);
  return source.load(on_note);
}

Predictions ServedModel::run_on_files(const Settings& settings, const std::string& output) const {
  const GraphDataset dataset = read(settings, output);
  const PrecisionGuard compute(precision.compute);
  return run(dataset);
}

Recommendations ServedModel::recommend(const RecommendationRequest&, const std::string&) const {
  throw UsageError("--top and recommend need a model that was trained with --task link");
}

std::unique_ptr<ServedModel> open_checkpoint(const std::string& path,
                                             const PredictorOptions& options) {
  if (is_potential_file(path)) return served_potential(path, options);
  const std::string config = checkpoint_config(path);
  if (!nlohmann::json::parse(config, nullptr, false).contains("data"))
    return plain_model_of_checkpoint(path, config, options);
  SavedRun saved = SavedRun::read(path);
  if (saved.spec.typed) return typed_model(std::move(saved), options);
  return std::make_unique<TrainedModel>(std::move(saved), options);
}

}  // namespace gnn::pipeline
