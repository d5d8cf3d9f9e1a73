#include "cli/ready_model.h"

#include <fmt/core.h>
#include <gnn/io/state_dict.h>
#include <gnn/models/make_model.h>
#include <gnn/models/models.h>

#include "cli/notice.h"
#include "gnn/internal/base/config.h"
#include "io/internal/file.h"

namespace gnn::cli {
namespace {

template <class Work>
auto in_name_of(const std::string& file, const Work& work) try {
  return work();
} catch (const Error& error) {
  throw Error(fmt::format("{}: {}", file, error.what()));
}

}  // namespace

ReadyModel::ReadyModel(const std::string& origin, const std::string& json)
    : model_(in_name_of(origin, [&] { return make_model(json); })) {
  const nlohmann::json keys = detail::parse_config(origin, json);
  detail::Config config(origin, keys);
  takes_edge_features_ = config.find("edge_dim") != nullptr;
  model_->eval();
}

ReadyModel ReadyModel::of_files(const std::string& model_json, const std::string& weights) {
  ReadyModel model(model_json, detail::read_file(model_json, detail::kMaxConfigBytes));
  if (detail::file_start(weights).starts_with(detail::kHdf5Magic)) {
    load_weights(weights, model.module());
    return model;
  }
  const StateDict state = read_state_dict(weights);
  in_name_of(weights, [&] { model.module().load_state_dict(state); });
  return model;
}

std::optional<ReadyModel> ReadyModel::of_checkpoint(const std::string& path, SavedWeights which) {
  const std::string config = checkpoint_config(path);
  if (nlohmann::json::parse(config, nullptr, false).contains("data")) return std::nullopt;
  ReadyModel model(path + ": its config describes no ready-made model", config);
  load_weights(path, model.module(), which);
  return model;
}

Tensor ReadyModel::run(const Batch& data, Device device, const Precision& precision) const {
  if (!data.x.defined()) throw Error("the model needs node features, and the data has none");
  const auto placed = [&](const Tensor& values) { return values.to(DType::Float32).to(device); };
  models::GraphInputs inputs;
  if (data.batch.defined()) inputs.batch = data.batch.to(device);
  if (data.edge_weight.defined()) {
    const bool is_gcn = dynamic_cast<const models::GCN*>(model_.get()) != nullptr;
    if (is_gcn) inputs.edge_weight = placed(data.edge_weight);
    notice(is_gcn ? "The edge weights are used\n"
                  : "The edge weights are left out: only GCN takes them\n");
  }
  if (data.edge_attr.defined() && takes_edge_features_) {
    inputs.edge_attr = placed(data.edge_attr);
  } else if (data.edge_attr.defined() || takes_edge_features_) {
    notice(takes_edge_features_
               ? "The model has an edge_dim, but the data has no edge features\n"
               : "The edge features are left out: only GAT with edge_dim takes them\n");
  }
  model_->to(device);
  model_->to(precision.weights.value_or(DType::Float32));
  const PrecisionGuard compute(precision.compute);
  const NoGradGuard no_grad;
  return model_->forward(placed(data.x.to_dense()), data.edge_index.to(device), inputs);
}

}  // namespace gnn::cli
