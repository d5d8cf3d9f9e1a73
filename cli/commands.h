#pragma once

#include <gnn/data/data.h>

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
  std::string dataset;
  std::string model = "gcn";
  ComputeFlags compute;
  int epochs = kRecipeEpochs;
  /// By default the model's own.
  std::optional<int64_t> hidden;
  std::optional<double> lr;
  int64_t seed = 0;
  int runs = 1;
  bool json = false;
};

void train(const TrainFlags& flags);

}  // namespace gnn::cli
