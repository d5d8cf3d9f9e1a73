#pragma once

#include <gnn/data/data.h>
#include <gnn/train/trainer.h>

#include <nlohmann/json.hpp>

namespace gnn::bench {

struct Setting {
  Device device;
  Precision precision;
  /// The generated graphs that `spmm` runs on. Those that sample take the first.
  std::vector<std::string> graphs;
  /// Of the larger of the two tables of `embedding`.
  int64_t rows;
  /// Whether `sampling` also trains for an epoch.
  bool epoch;
  bool profile;
  /// For the shaped workloads: times the usual size, and "power-law", "star" or "chain".
  double scale;
  std::string form;
  /// For the edge networks: a file to import in place of the model in C++.
  std::string model;
  /// Of `hetero`, which spreads the same number of edges over them.
  int64_t relations = 40;

  DType dtype() const { return precision.input_type(); }
};

/// Holds at least `ms` and `peak_mb`. Each workload checks its result before it is timed.
using Report = nlohmann::ordered_json;

/// Times a captured training step. `check` runs after the first two, in evaluation mode.
Report time_steps(Trainer& trainer, const LossFunction& loss_function, const Setting& setting,
                  const std::function<void()>& check);

Report citation(const std::string& dataset, const std::string& model, const Setting& setting);
/// `model` is "gcn", "sage" or "gat".
Report shaped(const std::string& graph, const std::string& model, const Setting& setting);
/// `name` is "mesh" or "tracking". It times inference on a new graph, or forward with backward.
Report edge_network(const std::string& name, bool trains, const Setting& setting);
Report embedding(const Setting& setting);
Report hetero(const Setting& setting);
Report latency(const Setting& setting);
Report sampled_sage(const Setting& setting);
Report sampling(const Setting& setting);
/// On each rank of the job, or in this process alone.
Report ranks(const Setting& setting);
Report square_product(const Setting& setting);
Report spmm(const Setting& setting);
Report spgrad(const Setting& setting);

/// A generated graph of the size of "arxiv", "reddit" or "products".
Data shaped_graph(const std::string& name, bool with_features, const Setting& setting);

}  // namespace gnn::bench
