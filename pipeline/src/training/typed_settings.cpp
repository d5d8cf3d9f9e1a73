#include "pipeline/src/training/typed_settings.h"

#include <fmt/format.h>
#include <gnn/ranks/ranks.h>

namespace gnn::pipeline {
namespace {

using Target = TypedSpec::Target;

/// The first is the default.
std::vector<std::string> models_for(Target target) {
  if (target == Target::Column) return {"sage", "gcn"};
  if (target == Target::Triples) return {"complex", "distmult", "transe", "rotate"};
  if (target == Target::Ratings) return {"mf", "lightgcn", "sage", "gcn"};
  return {"lightgcn", "sage", "gcn", "mf"};
}

const char* description_of(Target target) {
  if (target == Target::Column) return "a column of related tables";
  if (target == Target::Triples) return "triples";
  return target == Target::Links ? "links" : "ratings";
}

}  // namespace

void refuse_unusable_settings(Target target, const RunConfig& given) {
  const auto refuse_if = [&](bool is_given, std::string_view what) {
    if (is_given)
      throw UsageError(fmt::format("{} does not apply to {}", what, description_of(target)));
  };
  refuse_if(!given.fanout().empty(), "--fanout");
  refuse_if(target != Target::Column && given.balances(), "--balance");
  refuse_if(target == Target::Column && given.batch_size(), "--batch-size");
  refuse_if(world_size() > 1, "training on several ranks, as under mpirun,");
  const std::vector<std::string> models = models_for(target);
  const std::string model = given.name_of("model");
  if (!given.names("model") || std::ranges::count(models, model) > 0) return;
  throw UsageError(fmt::format("--model {} does not apply to {}; take one of {}", model,
                               description_of(target), fmt::join(models, ", ")));
}

ConfigLayer defaults_for(const TypedTask& task, const RunConfig& given) {
  const auto [target, links, is_two_sided_list] = task;
  // With so many links, messages add little to the embeddings, and take most time and memory.
  const bool is_large = links > 250'000;
  std::string model = is_large && is_two_sided_list ? "mf" : models_for(target).front();
  if (given.names("model")) model = given.name_of("model");
  nlohmann::json values = {{"model", {{"name", model}, {"hidden", 64}}}};
  if (target == Target::Column) return {"the defaults", values};
  values["optimizer"] = {{"weight_decay", 0}};
  if (target == Target::Triples) {
    values["model"]["hidden"] = 128;
    if (!given.names("optimizer")) values["optimizer"]["name"] = "adagrad";
    if (!given.names("optimizer") || given.name_of("optimizer") == "adagrad")
      values["optimizer"]["lr"] = 0.1;
    values.update({{"epochs", 50}, {"batch_size", 512}});
  } else if (model == "mf") {
    values.update({{"epochs", is_large ? 10 : 30},
                   {"batch_size", std::clamp<int64_t>(links / 100, 64, 16384)}});
  } else {
    // Each step passes over all links, so their count in an epoch must not grow with the links.
    constexpr int64_t kSteps = 4;
    values.update({{"epochs", 50}, {"batch_size", (links + kSteps - 1) / kSteps}});
  }
  return {"the defaults", values};
}

}  // namespace gnn::pipeline
