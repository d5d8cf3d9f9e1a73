#include <fmt/core.h>
#include <gnn/datasets/error.h>
#include <gnn/importer/import_model.h>
#include <gnn/io/npy.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/predict_imported.h>

#include "gnn/internal/base/text.h"
#include "io/internal/file.h"
#include "pipeline/src/config/run_config.h"
#include "pipeline/src/serving/write_predictions.h"
#include "pipeline/src/thread_count_guard.h"

namespace gnn {
namespace {

StateDict fields_of(const Batch& data) {
  StateDict fields = {
      {"x", data.x.defined() ? data.x.to_dense() : Tensor()},
      {"edge_index", data.edge_index.defined() ? data.edge_index.to_tensor() : Tensor()},
      {"edge_weight", data.edge_weight},
      {"edge_attr", data.edge_attr},
      {"pos", data.pos},
      {"time", data.time},
      {"batch", data.batch.defined() ? data.batch : zeros({data.num_nodes()}, DType::Int64)}};
  for (const auto& [key, values] : data.attributes) fields.emplace_back(key.second, values);
  std::erase_if(fields, [](const auto& field) { return !field.second.defined(); });
  return fields;
}

struct ModelInputs {
  StateDict tensors;
  /// With all but the outputs. None for arrays that are no dataset.
  std::optional<Predictions> rows = {};
  int64_t row_count = 0;
};

ModelInputs inputs_of_dataset(const Settings& settings, const std::string& out,
                              const NoteHandler& on_note) {
  pipeline::DataSource source = pipeline::data_source_of(settings);
  source.protect_from(out);
  const std::optional<Task> task = std::exchange(source.options.task, std::nullopt);
  source.options.skip_labels = true;
  source.options.draw_split = false;
  source.options.dtype = DType::Float64;
  const GraphDataset dataset = source.load(on_note);
  const Batch& data = dataset.data;
  return {fields_of(data),
          Predictions{{}, task.value_or(Task::Classification), dataset.node_ids, dataset.first_id},
          dataset.has_many_graphs() ? data.num_graphs() : data.num_nodes()};
}

Predictions as_table(const ModelInputs& inputs, const Tensor& out) {
  if (!inputs.rows || out.dim() == 0 || out.size(0) != inputs.row_count) {
    throw UsageError(
        fmt::format("a .csv or .jsonl needs --dataset, and an output with a row for each of its "
                    "nodes or graphs; write this one, of shape {}, to a .npy",
                    to_string(out.shape())));
  }
  Predictions table = *inputs.rows;
  table.out = upcast(flatten(out.unsqueeze(-1), 1)).to(Device::cpu());
  if (table.task == Task::Classification && table.out.size(1) == 1) table.task = Task::Regression;
  return table;
}

std::string own_precision(const ImportedModel& model) {
  const std::vector<Parameter> parameters = model.parameters();
  const DType dtype = parameters.empty() ? model.outputs()[0].dtype : parameters[0].dtype();
  if (is_half(dtype)) return dtype == DType::Float16 ? "fp16" : "bf16";
  return dtype == DType::Float64 ? "fp64" : "fp32";
}

}  // namespace

WrittenOutputs predict_imported(const std::filesystem::path& model_file,
                                const std::filesystem::path& inputs_file, const Settings& settings,
                                const std::filesystem::path& out, const PredictorOptions& options) {
  const ComputeOptions& compute = options.compute;
  const pipeline::ThreadCountGuard threads(compute.threads);
  const std::string suffix = detail::lower_case(out.extension().string());
  if (suffix != ".npz" && !pipeline::is_predictions_file(out))
    throw UsageError(fmt::format("{}: --out must end in .npy, .npz, .csv or .jsonl", out.string()));
  detail::require_writable(out);
  for (const auto& read : {model_file, inputs_file}) pipeline::refuse_to_replace(read, out);
  const Device device = compute.select_device();
  const Precision precision = compute.select_precision();

  const std::shared_ptr<ImportedModel> model = import_model(model_file);
  if (model->outputs().size() > 1 && suffix != ".npz")
    throw UsageError(fmt::format("the model has {} outputs, so --out must end in .npz",
                                 model->outputs().size()));
  const bool keeps_precision = !compute.precision && !compute.amp_level;
  const DType weights = precision.weights.value_or(DType::Float32);
  model->to(device);
  if (!keeps_precision) model->to(weights);
  ModelInputs inputs = inputs_file.empty() ? inputs_of_dataset(settings, out, options.on_note)
                                           : ModelInputs{read_npz(inputs_file)};
  // A model with no parameters follows its inputs.
  for (const ModelPort& port : model->inputs()) {
    const auto found = std::ranges::find(inputs.tensors, port.name, &StateDict::value_type::first);
    if (found == inputs.tensors.end()) continue;
    Tensor& input = found->second;
    if (is_floating(port.dtype))
      input = input.to(keeps_precision ? port.dtype : accumulator_of(weights));
    input = input.to(device);
  }

  const PrecisionGuard computing(precision.compute);
  const NoGradGuard no_grad;
  const StateDict outputs = model->forward_named(inputs.tensors);
  WrittenOutputs written{
      {}, device, keeps_precision ? own_precision(*model) : to_string(precision)};
  for (const auto& [name, values] : outputs) {
    written.outputs.emplace_back(name, values.shape());
    if (values.is_floating() && any(isnan(values)).item<bool>()) {
      throw Error(
          fmt::format("the output {} holds NaN; look for such values in the inputs and the "
                      "weights, or try a wider precision",
                      detail::excerpt(name)));
    }
  }
  if (suffix == ".npz") {
    write_npz(out, outputs);
  } else if (suffix == ".npy") {
    write_npy(out, outputs[0].second);
  } else {
    pipeline::write_predictions(out, as_table(inputs, outputs[0].second), options.on_note);
  }
  return written;
}

}  // namespace gnn
