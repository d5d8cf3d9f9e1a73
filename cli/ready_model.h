#pragma once

#include <gnn/data/batch.h>
#include <gnn/models/basic_gnn.h>
#include <gnn/train/checkpoint.h>

namespace gnn::cli {

/// One of make_model's models with its weights, in evaluation mode.
class ReadyModel {
 public:
  static ReadyModel of_files(const std::string& model_json, const std::string& weights);
  /// None if `gnn train` saved it. Otherwise its config must be make_model's.
  static std::optional<ReadyModel> of_checkpoint(const std::string& path, SavedWeights which);

  Module& module() const { return *model_; }
  /// A row for each node, from the features as they are.
  Tensor run(const Batch& data, Device device, const Precision& precision) const;

 private:
  ReadyModel(const std::string& origin, const std::string& json);

  std::unique_ptr<models::BasicGNN> model_;
  bool takes_edge_features_;
};

}  // namespace gnn::cli
