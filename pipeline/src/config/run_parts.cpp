// What a RunConfig builds.

#include <gnn/train/adagrad.h>
#include <gnn/train/adam.h>
#include <gnn/train/rmsprop.h>
#include <gnn/train/sgd.h>

#include "gnn/internal/base/text.h"
#include "pipeline/src/config/run_config.h"
#include "pipeline/src/exact_type.h"

namespace gnn::pipeline {
namespace {

template <class T>
std::optional<T> unless_null(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<T>());
}

Task task_of_labels(const std::string& name) try {
  return parse_task(name);
} catch (const Error& error) {
  throw Error(std::string(error.what()) + "; or link, to predict links");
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

ComputeOptions RunConfig::compute() const {
  return {unless_null<std::string>(json_["device"]), unless_null<std::string>(json_["precision"]),
          unless_null<std::string>(json_["amp_level"]), unless_null<int>(json_["threads"])};
}

std::optional<int64_t> RunConfig::batch_size() const {
  return unless_null<int64_t>(json_["batch_size"]);
}

std::vector<int64_t> RunConfig::fanout() const {
  return unless_null<Shape>(json_["fanout"]).value_or(Shape());
}

DataSource RunConfig::data_source() const {
  using Texts = std::vector<std::string>;
  const Json& c = json_["data"];
  const auto task = unless_null<std::string>(c["task"]);
  const bool is_link = task && detail::lower_case(*task) == "link";
  const std::string relation = unless_null<std::string>(c["relation"]).value_or("");
  if (task && !is_link && !relation.empty())
    throw UsageError("--relation names links to predict, so the --task can only be link");
  return {c["name"],
          {.nodes = unless_null<std::string>(c["nodes"]).value_or(""),
           .label = unless_null<std::string>(c["label"]),
           .features = unless_null<Texts>(c["features"]),
           .header = unless_null<bool>(c["header"]),
           .undirected = c["undirected"],
           .task = task && !is_link ? std::optional(task_of_labels(*task)) : std::nullopt,
           .split = c["split"],
           .id = unless_null<std::string>(c["id"]),
           .source = unless_null<std::string>(c["source"]),
           .target = unless_null<std::string>(c["target"]),
           .weight = unless_null<std::string>(c["weight"]),
           .time = unless_null<std::string>(c["time"]),
           .ignore = unless_null<Texts>(c["ignore"]).value_or(Texts()),
           .missing = unless_null<Texts>(c["missing"]).value_or(Texts()),
           .encoding = unless_null<std::string>(c["encoding"]).value_or(""),
           .bipartite = unless_null<bool>(c["bipartite"]),
           .day_first = unless_null<bool>(c["day_first"]),
           .decimal_comma = unless_null<bool>(c["decimal_comma"]),
           .dtype = exact_type(compute().select_precision())},
          is_link || !relation.empty(),
          relation,
          unless_null<std::string>(c["schema"]).value_or("")};
}

std::unique_ptr<Optimizer> RunConfig::make_optimizer(Goal goal) const {
  auto optimizer = optimizer_of(json_["optimizer"]);
  optimizer->set_max_grad_norm(unless_null<double>(json_["optimizer"]["max_grad_norm"]));
  optimizer->set_schedule(make_schedule(goal));
  return optimizer;
}

Schedule RunConfig::make_schedule(Goal goal) const {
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
        {goal, c["factor"], c["patience"], c["threshold"], c["cooldown"], c["min_lr"]});
  }
  return schedule.after_warmup(warmup);
}

}  // namespace gnn::pipeline
