#pragma once

#include <gnn/data/neighbor_loader.h>
#include <gnn/layers/embedding.h>
#include <gnn/layers/mlp.h>

#include "cli/data_shape.h"
#include "cli/models.h"

namespace gnn::cli {

struct NetworkOptions {
  std::string model;
  int64_t hidden;
  /// Of sampled training; 0 without.
  int64_t hops;
};

/// A model of `gnn train`, with what its data needs around it: embeddings before, and for many
/// graphs a pooling and a head behind. It takes data that DataShape has prepared.
class Network {
 public:
  /// With `features`, the data's `x` holds the numbers of its rows there.
  Network(const NetworkOptions& options, const DataShape& shape, Parameter features = {});

  Module& module() const { return *body_; }
  /// With the scalings that the module holds now, as after loading its weights.
  DataShape shape() const;

  /// A row for each node, or for each graph.
  Tensor forward(const Batch& data) const;
  /// A row for each seed.
  Tensor forward(const SampledBatch& batch) const;
  /// The same as forward(), in pieces that bound the memory.
  Tensor predict(const Batch& data) const;
  Tensor loss(const Tensor& out, const Tensor& labels) const;

 private:
  struct Scaler;

  const Embedding* add_table(const char* name, const Columns& columns, int64_t width);
  Data embedded(Data data) const;
  Tensor finished(const Tensor& out) const;

  NetworkOptions options_;
  DataShape shape_;
  Parameter features_;
  std::unique_ptr<NodeModel> body_;
  const Embedding *node_table_ = nullptr, *edge_table_ = nullptr;
  const MLP* head_ = nullptr;
  const Scaler *node_scaler_, *edge_scaler_, *output_scaler_;
};

}  // namespace gnn::cli
