#include "pipeline/src/serving/plain_model.h"

#include <fmt/core.h>
#include <gnn/io/state_dict.h>
#include <gnn/models/make_model.h>
#include <gnn/models/models.h>
#include <gnn/pipeline/model_registry.h>

#include <algorithm>

#include "gnn/internal/base/config.h"
#include "gnn/internal/nn/state_dict.h"
#include "io/internal/file.h"
#include "pipeline/src/config/run_config.h"
#include "pipeline/src/exact_type.h"
#include "pipeline/src/models/registered.h"

namespace gnn::pipeline {
namespace {

template <class Work>
auto in_name_of(const std::string& file, const Work& work) try {
  return work();
} catch (const Error& error) {
  throw Error(fmt::format("{}: {}", file, error.what()));
}

/// A model as its JSON describes it.
struct DescribedModel {
  std::shared_ptr<Module> module;
  std::function<Tensor(const Batch&)> forward;
  bool takes_edge_weights, takes_edge_features;
  bool has_one_output = false;
};

DescribedModel pyg_model(const std::string& json, detail::Config& config) {
  const std::shared_ptr<models::BasicGNN> model = make_model(json);
  const auto forward = [model](const Batch& data) {
    return model->forward(
        data.x, data.edge_index,
        {.edge_weight = data.edge_weight, .edge_attr = data.edge_attr, .batch = data.batch});
  };
  return {model, forward, dynamic_cast<const models::GCN*>(model.get()) != nullptr,
          config.find("edge_dim") != nullptr};
}

/// Its sizes have the keys that PyG's models give them.
DescribedModel registered_model(const ModelRecipe& recipe, detail::Config& config) {
  Architecture architecture = recipe.architecture;
  ModelShape shape{};
  const auto read_size = [&](const char* key, int64_t& size) {
    config.read(key, size);
    if (config.find(key) != nullptr && size < 1) config.refuse(key, "at least 1");
  };
  for (const char* key : {"in_channels", "out_channels"}) config.require(key);
  read_size("in_channels", shape.in_channels);
  read_size("out_channels", shape.out_channels);
  if (recipe.takes_edge_features) read_size("edge_dim", shape.edge_channels);
  read_size("hidden_channels", architecture.hidden);
  read_size("num_layers", architecture.layers);
  config.refuse_unread();
  const std::shared_ptr<NodeModel> model = recipe.build(architecture, shape);
  if (model == nullptr) throw Error(architecture.name + ": its recipe built no model");
  const auto forward = [model, shape, name = architecture.name](const Batch& data) {
    const Tensor out = model->forward(data);
    require_output_shape(name, out, data.num_nodes(), shape.out_channels);
    return out;
  };
  return {model, forward, recipe.takes_edge_weights, shape.edge_channels > 0};
}

DescribedModel model_described_by(const std::string& json) {
  const nlohmann::json keys = detail::parse_config("make_model", json);
  detail::Config config("make_model", keys);
  std::string name;
  config.read("model", name);
  DescribedModel model = is_registered_by_user(name) ? registered_model(model_recipe(name), config)
                                                     : pyg_model(json, config);
  const nlohmann::json* outputs = config.find("out_channels");
  model.has_one_output = outputs != nullptr && *outputs == 1;
  return model;
}

StateDict weights_under(const std::string& prefix, const std::string& file) {
  StateDict state = read_state_dict(file, DType::Float64);
  if (prefix.empty()) return state;
  const std::string dotted = detail::with_last_dot(prefix);
  const auto has_prefix = [&](const auto& entry) { return entry.first.starts_with(dotted); };
  if (std::ranges::none_of(state, has_prefix)) state = read_all_tensors(file, DType::Float64);
  return in_name_of(file, [&] { return select_prefix(state, prefix); });
}

class PlainModel : public ServedModel {
 public:
  PlainModel(DescribedModel model, std::vector<std::string> files, const PredictorOptions& options)
      : ServedModel(options.compute, options.on_note),
        model_(std::move(model)),
        files_(std::move(files)) {
    place(*model_.module);
  }

  const Module& module() const override { return *model_.module; }

  GraphDataset read(const Settings& settings, const std::string& output) const override {
    for (const std::string& file : files_) refuse_to_replace(file, output);
    DataSource source = data_source_of(settings);
    const std::optional<Task> task = std::exchange(source.options.task, std::nullopt);
    if (task == Task::Classification && model_.has_one_output) {
      throw UsageError(
          "a model with one output cannot choose among classes; if that is a logit, --task "
          "multilabel writes its probability");
    }
    source.options.skip_labels = true;
    GraphDataset dataset = load(source, output);
    dataset.task = task.value_or(Task::Classification);
    return dataset;
  }

  Predictions run(const GraphDataset& dataset) const override {
    const Tensor out = model_.forward(inputs_of(dataset.data));
    const bool is_one_number = dataset.task == Task::Classification && out.size(1) == 1;
    return {out, is_one_number ? Task::Regression : dataset.task, dataset.node_ids,
            dataset.first_id};
  }

 private:
  Batch inputs_of(const Batch& data) const {
    if (!data.x.defined()) throw Error("the model needs node features, and the data has none");
    const auto as_input = [&](const Tensor& values) {
      return values.to(exact_type(precision)).to(device);
    };
    Batch inputs{{.x = as_input(data.x.to_dense()),
                  .edge_index = data.edge_index,
                  .pos = data.pos,
                  .time = data.time,
                  .attributes = data.attributes}};
    inputs = inputs.to(device);
    if (data.batch.defined()) inputs.batch = data.batch.to(device);
    if (data.edge_weight.defined()) {
      if (model_.takes_edge_weights) inputs.edge_weight = as_input(data.edge_weight);
      on_note(model_.takes_edge_weights ? "The edge weights are used"
                                        : "The edge weights are left out: only GCN takes them");
    }
    if (data.edge_attr.defined() && model_.takes_edge_features) {
      inputs.edge_attr = as_input(data.edge_attr);
    } else if (data.edge_attr.defined() || model_.takes_edge_features) {
      on_note(model_.takes_edge_features
                  ? "The model has an edge_dim, but the data has no edge features"
                  : "The edge features are left out: only GAT with edge_dim takes them");
    }
    return inputs;
  }

  DescribedModel model_;
  std::vector<std::string> files_;
};

}  // namespace

std::unique_ptr<ServedModel> plain_model_of_files(const std::string& model_json,
                                                  const std::string& weights,
                                                  const PredictorOptions& options) {
  const std::string json = detail::read_file(model_json, detail::kMaxConfigBytes);
  const DescribedModel model = in_name_of(model_json, [&] { return model_described_by(json); });
  model.module->to(exact_type(options.compute.select_precision()));
  if (detail::file_start(weights).starts_with(detail::kHdf5Magic)) {
    if (!options.weights_prefix.empty()) {
      throw UsageError(weights + ": is an HDF5 checkpoint, whose weights take no prefix");
    }
    load_weights(weights, *model.module, options.weights);
  } else {
    const StateDict state = weights_under(options.weights_prefix, weights);
    in_name_of(weights, [&] { model.module->load_state_dict(state); });
  }
  const std::vector<std::string> files = {std::filesystem::absolute(model_json),
                                          std::filesystem::absolute(weights)};
  return std::make_unique<PlainModel>(model, files, options);
}

std::unique_ptr<ServedModel> plain_model_of_checkpoint(const std::string& path,
                                                       const std::string& config,
                                                       const PredictorOptions& options) {
  const DescribedModel model = in_name_of(path + ": its config describes no ready-made model",
                                          [&] { return model_described_by(config); });
  model.module->to(exact_type(options.compute.select_precision()));
  load_weights(path, *model.module, options.weights);
  const std::vector<std::string> files = {std::filesystem::absolute(path)};
  return std::make_unique<PlainModel>(model, files, options);
}

}  // namespace gnn::pipeline
