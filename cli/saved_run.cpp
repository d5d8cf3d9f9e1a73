#include "cli/saved_run.h"

#include "cli/notice.h"
#include "cli/recipe.h"

namespace gnn::cli {
namespace {

// Without a saved shape, the data tells it.
DataShape shape_in(const std::string& path, const RunConfig& config) {
  const auto saved = nlohmann::json::parse(checkpoint_config(path));
  if (saved.contains(kDataShapeKey)) return DataShape::from_json(saved[kDataShapeKey], path);
  return DataShape::of(config.data_source().load(), !config.data_source().is_file());
}

}  // namespace

std::string saved_config(const RunConfig& config, const DataShape& shape) {
  Json saved = config.json();
  // These two belong to a machine.
  saved.erase("device");
  saved.erase("threads");
  saved[kDataShapeKey] = shape.to_json();
  return json_text(saved, 2);
}

SavedRun::SavedRun(const std::string& path, const ComputeFlags& compute, SavedWeights which,
                   const nlohmann::json& settings)
    : config({ConfigLayer::of_checkpoint(path), ConfigLayer::of_flags(compute, settings)}),
      precision(config.compute().select_precision()),
      device(config.compute().select_device()),
      network(config.network(), shape_in(path, config)) {
  load_weights(path, network.module(), which);
  network.module().eval();
}

Batch SavedRun::place_with(const GraphDataset& dataset) {
  if (network.shape().has_edge_weights && config.name_of("model") == "gcn" &&
      !dataset.data.edge_weight.defined()) {
    notice("The model was trained with edge weights, and this data has none, so each is 1\n");
  }
  network.module().to(device);
  network.module().to(precision.weights.value_or(DType::Float32));
  return placed(network.shape().prepare(dataset), device, precision);
}

}  // namespace gnn::cli
