#pragma once

#include <nlohmann/json.hpp>

#include "cli/compute_flags.h"

namespace gnn::cli {

// Each command's `settings` are the flags that stand for keys of a config, in its form.

struct InfoFlags {
  nlohmann::json settings = nlohmann::json::object();
  bool json = false;
};

void info(const InfoFlags& flags);

struct TrainFlags {
  nlohmann::json settings = nlohmann::json::object();
  ComputeFlags compute;
  std::optional<std::string> config, checkpoint, out;
  std::optional<int> checkpoint_every;
  bool resume = false;
  bool shard_features = false;
  bool profile = false;
  bool json = false;
};

void train(const TrainFlags& flags);

struct EvalFlags {
  nlohmann::json settings = nlohmann::json::object();
  std::string checkpoint;
  ComputeFlags compute;
  bool last = false;
  bool json = false;
};

void eval(const EvalFlags& flags);

struct PredictFlags {
  nlohmann::json settings = nlohmann::json::object();
  ComputeFlags compute;
  std::string model, weights, checkpoint, out;
  bool last = false;
  bool json = false;
};

void predict(const PredictFlags& flags);

struct ConvertFlags {
  nlohmann::json settings = nlohmann::json::object();
  std::string out;
  bool json = false;
};

void convert(const ConvertFlags& flags);

}  // namespace gnn::cli
