#pragma once

#include <gnn/data/data.h>

#include <nlohmann/json.hpp>

#include "cli/compute_flags.h"
#include "cli/recipe.h"

namespace gnn::cli {

/// `name` is in lower case: a Planetoid graph, or "generated".
Data load_dataset(const std::string& name);

struct InfoFlags {
  std::string dataset;
  bool json = false;
};

void info(const InfoFlags& flags);

struct TrainFlags {
  /// The flags that stand for keys of the config, in its form.
  nlohmann::json settings = nlohmann::json::object();
  ComputeFlags compute;
  std::optional<std::string> config, checkpoint, out;
  std::optional<int> checkpoint_every;
  bool resume = false;
  bool json = false;
};

void train(const TrainFlags& flags);

struct EvalFlags {
  std::string checkpoint;
  ComputeFlags compute;
  bool last = false;
  bool json = false;
};

void eval(const EvalFlags& flags);

}  // namespace gnn::cli
