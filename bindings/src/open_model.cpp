#include "bindings/src/open_model.h"

#include <gnn/core/require.h>
#include <gnn/core/runtime.h>
#include <gnn/importer/import_model.h>
#include <gnn/pipeline/predictor.h>

namespace gnn::bindings {
namespace {

OpenModel open_imported(const std::string& path, Device device,
                        const std::optional<std::string>& precision_name) {
  const Precision precision = parse_precision(precision_name.value_or("fp32"));
  const std::shared_ptr<ImportedModel> model = import_model(path);
  model->to(device);
  if (precision_name) model->to(precision.weights.value_or(DType::Float32));
  model->requires_grad_(false);
  OpenModel open{{}, {}, device, true, [=](StateDict inputs) {
                   const PrecisionGuard computing(precision.compute);
                   for (auto& [name, input] : inputs) input = input.to(device);
                   return model->forward_named(inputs);
                 }};
  for (const ModelPort& port : model->inputs()) open.inputs.push_back(port.name);
  for (const ModelPort& port : model->outputs()) open.outputs.push_back(port.name);
  return open;
}

#if GNN_WITH_CHECKPOINTS
Data graph_of(const StateDict& inputs) {
  const auto input = [&](std::string_view name) {
    const auto found = std::ranges::find(inputs, name, &StateDict::value_type::first);
    return found != inputs.end() ? found->second.to(Device::cpu()) : Tensor();
  };
  const Tensor x = input("x"), edges = input("edge_index");
  require(x.defined() && edges.defined(), "a checkpoint", "needs the inputs x and edge_index");
  return {x, EdgeIndex(edges, x.size(0)), input("edge_weight"), input("edge_attr")};
}

OpenModel open_checkpoint(const std::string& path, Device device,
                          const std::optional<std::string>& precision) {
  const Predictor predictor(
      path, {.compute = {to_string(device), precision}, .on_note = [](const std::string&) {}});
  return {{"x", "edge_index", "edge_weight", "edge_attr"},
          {"output"},
          device,
          false,
          [=](const StateDict& inputs) {
            return StateDict{{"output", predictor.predict(graph_of(inputs)).out.to(device)}};
          }};
}
#endif

}  // namespace

OpenModel open_model(const std::string& path, const std::string& device,
                     const std::optional<std::string>& precision) {
#if GNN_WITH_CHECKPOINTS
  if (!is_model_file(path)) return open_checkpoint(path, parse_device(device), precision);
#endif
  return open_imported(path, parse_device(device), precision);
}

}  // namespace gnn::bindings
