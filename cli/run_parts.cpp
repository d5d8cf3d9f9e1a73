// What a RunConfig builds.

#include <gnn/train/adagrad.h>
#include <gnn/train/adam.h>
#include <gnn/train/rmsprop.h>
#include <gnn/train/sgd.h>

#include "cli/run_config.h"

namespace gnn::cli {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
std::optional<T> unless_null(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<T>());
}

std::unique_ptr<Optimizer> optimizer_of(const Json& c) {
  const double lr = c["lr"];
  const double decay = c["weight_decay"];
  if (c["name"] == "sgd") {
    return std::make_unique<SGD>(
        SGDOptions{lr, c["momentum"], c["dampening"], decay, c["nesterov"]});
  }
  if (c["name"] == "adagrad") {
    return std::make_unique<Adagrad>(
        AdagradOptions{lr, c["lr_decay"], decay, c["initial_accumulator_value"], c["eps"]});
  }
  if (c["name"] == "rmsprop") {
    return std::make_unique<RMSprop>(
        RMSpropOptions{lr, c["alpha"], c["eps"], decay, c["momentum"], c["centered"]});
  }
  if (c["name"] == "adamw") {
    return std::make_unique<AdamW>(AdamWOptions{lr, c["beta1"], c["beta2"], c["eps"], decay});
  }
  return std::make_unique<Adam>(AdamOptions{lr, c["beta1"], c["beta2"], c["eps"], decay});
}

}  // namespace

std::optional<int> RunConfig::patience() const { return unless_null<int>(json_["patience"]); }

ComputeFlags RunConfig::compute() const {
  return {unless_null<std::string>(json_["device"]), unless_null<std::string>(json_["precision"]),
          unless_null<std::string>(json_["amp_level"]), unless_null<int>(json_["threads"])};
}

std::unique_ptr<NodeClassifier> RunConfig::make_model(const Data& data) const {
  const int64_t hidden = json_["model"]["hidden"];
  auto model =
      model_recipes().at(name_of("model")).make({data.num_features(), hidden, data.num_classes()});
  model->to(data.x.device());
  return model;
}

std::unique_ptr<Optimizer> RunConfig::make_optimizer() const {
  auto optimizer = optimizer_of(json_["optimizer"]);
  optimizer->set_max_grad_norm(unless_null<double>(json_["optimizer"]["max_grad_norm"]));
  optimizer->set_schedule(make_schedule());
  return optimizer;
}

Schedule RunConfig::make_schedule() const {
  const Json& c = json_["schedule"];
  const int warmup = c["warmup"];
  Schedule schedule;
  if (c["name"] == "step") schedule = Schedule::step(c["step_size"], c["gamma"]);
  if (c["name"] == "cosine") {
    const int rest = std::max(1, epochs() - warmup);
    schedule = Schedule::cosine(unless_null<int>(c["epochs"]).value_or(rest), c["min_lr"]);
  }
  if (c["name"] == "plateau") {
    schedule = Schedule::plateau(
        {Goal::Maximize, c["factor"], c["patience"], c["threshold"], c["cooldown"], c["min_lr"]});
  }
  return schedule.after_warmup(warmup);
}

}  // namespace gnn::cli
