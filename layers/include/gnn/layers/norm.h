#pragma once

#include <gnn/layers/batch_norm.h>
#include <gnn/layers/graph_norm.h>
#include <gnn/layers/instance_norm.h>
#include <gnn/layers/layer_norm.h>

#include <string>
#include <variant>

namespace gnn {

/// A choice of norm, for options. The names are "batch_norm", "layer_norm", "graph_norm" and
/// "instance_norm".
///
///     .norm = "layer_norm"  // PyG's, in graph mode
///     .norm = gnn::BatchNormOptions{.momentum = 0.01}
///     .norm = {}            // none
class Norm {
 public:
  using Choice = std::variant<std::monostate, BatchNormOptions, LayerNormOptions, GraphNormOptions,
                              InstanceNormOptions>;

  Norm() = default;
  Norm(const std::string& name);
  Norm(const char* name) : Norm(std::string(name)) {}
  Norm(const BatchNormOptions& options) : choice_(options) {}
  Norm(const LayerNormOptions& options) : choice_(options) {}
  Norm(const GraphNormOptions& options) : choice_(options) {}
  Norm(const InstanceNormOptions& options) : choice_(options) {}

  const Choice& choice() const { return choice_; }
  /// A new layer, or null for none.
  FeatureLayerPtr make(int64_t channels) const;

 private:
  Choice choice_;
};

}  // namespace gnn
