#include "pipeline/src/config/config_keys.h"

#include <gnn/pipeline/model_registry.h>
#include <gnn/train/adagrad.h>
#include <gnn/train/adam.h>
#include <gnn/train/rmsprop.h>
#include <gnn/train/sgd.h>

#include "pipeline/src/config/data_source.h"
#include "pipeline/src/models/registered.h"

namespace gnn::pipeline {
namespace {

Section data() {
  Section section{"data",
                  nullptr,
                  {{"nodes", Key::Path},
                   {"label", Key::Text},
                   {"features", Key::Texts},
                   {"header", Key::Flag},
                   {"undirected", Key::Flag, false},
                   {"task", Key::Text},
                   {"relation", Key::Text},
                   {"schema", Key::Path},
                   {"split", Key::Count, 0},
                   {"id", Key::Text},
                   {"source", Key::Text},
                   {"target", Key::Text},
                   {"weight", Key::Text},
                   {"time", Key::Text},
                   {"ignore", Key::Texts},
                   {"missing", Key::Texts},
                   {"encoding", Key::Text},
                   {"bipartite", Key::Flag},
                   {"day_first", Key::Flag},
                   {"decimal_comma", Key::Flag},
                   {"test", Key::Path},
                   {"cutoff", Key::Number},
                   {"energy_unit", Key::Text},
                   {"length_unit", Key::Text}},
                  {},
                  true};
  for (const std::string_view name : kNamedDatasets)
    section.choices.emplace_back(name, std::vector<Key>());
  return section;
}

Section models() {
  Section section{"model", "gcn", {}, {}};
  for (const std::string& name : model_names()) {
    const Key hidden{"hidden", Key::PositiveCount, model_recipe(name).architecture.hidden};
    section.choices.emplace_back(name, std::vector{hidden});
  }
  // These predict only links, and have no recipe.
  for (const char* name : {"complex", "distmult", "lightgcn", "mf", "rotate", "transe"}) {
    const Key hidden{"hidden", Key::PositiveCount, Architecture().hidden};
    if (!is_registered_by_user(name)) section.choices.emplace_back(name, std::vector{hidden});
  }
  // These are potentials, for atoms.
  for (const auto& [name, gaussians] : {std::pair("painn", 20), {"schnet", 25}}) {
    if (is_registered_by_user(name)) continue;
    section.choices.emplace_back(name,
                                 std::vector<Key>{{"hidden", Key::PositiveCount, 64},
                                                  {"layers", Key::PositiveCount, 3},
                                                  {"gaussians", Key::PositiveCount, gaussians}});
  }
  return section;
}

Section optimizers() {
  const AdamOptions adam;
  const SGDOptions sgd;
  const AdagradOptions adagrad;
  const RMSpropOptions rmsprop;
  const std::vector<Key> adam_keys = {{"beta1", Key::Number, adam.beta1},
                                      {"beta2", Key::Number, adam.beta2},
                                      {"eps", Key::Number, adam.eps}};
  return {
      "optimizer",
      "adam",
      {{"lr", Key::Number}, {"weight_decay", Key::Number, 5e-4}, {"max_grad_norm", Key::Number}},
      {{"adam", adam_keys},
       {"adamw", adam_keys},
       {"sgd",
        {{"momentum", Key::Number, sgd.momentum},
         {"dampening", Key::Number, sgd.dampening},
         {"nesterov", Key::Flag, sgd.nesterov}}},
       {"adagrad",
        {{"lr_decay", Key::Number, adagrad.lr_decay},
         {"initial_accumulator_value", Key::Number, adagrad.initial_accumulator_value},
         {"eps", Key::Number, adagrad.eps}}},
       {"rmsprop",
        {{"alpha", Key::Number, rmsprop.alpha},
         {"eps", Key::Number, rmsprop.eps},
         {"momentum", Key::Number, rmsprop.momentum},
         {"centered", Key::Flag, rmsprop.centered}}}}};
}

Section schedules() {
  const PlateauOptions plateau;
  return {"schedule",
          "constant",
          {{"warmup", Key::Count, 0}},
          {{"constant", {}},
           {"step", {{"step_size", Key::PositiveCount, 50}, {"gamma", Key::Number, 0.1}}},
           {"cosine", {{"epochs", Key::PositiveCount}, {"min_lr", Key::Number, 0.0}}},
           {"plateau",
            {{"factor", Key::Number, plateau.factor},
             {"patience", Key::Count, plateau.patience},
             {"threshold", Key::Number, plateau.threshold},
             {"cooldown", Key::Count, plateau.cooldown},
             {"min_lr", Key::Number, plateau.min_lr}}}}};
}

}  // namespace

std::vector<Section> config_sections() { return {data(), models(), optimizers(), schedules()}; }

const std::vector<Key>& top_level_keys() {
  static const std::vector<Key> kKeys = {{"precision", Key::Text},
                                         {"amp_level", Key::Text},
                                         {"epochs", Key::PositiveCount, 200},
                                         {"patience", Key::PositiveCount},
                                         {"batch_size", Key::PositiveCount},
                                         {"fanout", Key::Fanouts},
                                         {"balance", Key::Flag, false},
                                         {"energy_weight", Key::Number},
                                         {"seed", Key::Integer, 0},
                                         {"runs", Key::PositiveCount, 1},
                                         {"device", Key::Text, "auto"},
                                         {"threads", Key::PositiveCount}};
  return kKeys;
}

}  // namespace gnn::pipeline
