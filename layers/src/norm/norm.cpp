#include <gnn/layers/norm.h>

#include "gnn/internal/base/names.h"

namespace gnn {
namespace {

constexpr LayerNormOptions kLayerNormOfPyG = {.mode = LayerNormMode::Graph};

constexpr Named<Norm::Choice> kNorms[] = {{"batch_norm", BatchNormOptions()},
                                          {"layer_norm", kLayerNormOfPyG},
                                          {"graph_norm", GraphNormOptions()},
                                          {"batch", BatchNormOptions()},
                                          {"layer", kLayerNormOfPyG},
                                          {"graph", GraphNormOptions()},
                                          {"instance_norm", InstanceNormOptions()},
                                          {"instance", InstanceNormOptions()}};

}  // namespace

Norm::Norm(const std::string& name) : choice_(choose("Norm", "norm", name, kNorms)) {}

FeatureLayerPtr Norm::make(int64_t channels) const {
  if (const auto* options = std::get_if<BatchNormOptions>(&choice_)) {
    return std::make_shared<BatchNorm>(channels, *options);
  }
  if (const auto* options = std::get_if<LayerNormOptions>(&choice_)) {
    return std::make_shared<LayerNorm>(channels, *options);
  }
  if (const auto* options = std::get_if<GraphNormOptions>(&choice_)) {
    return std::make_shared<GraphNorm>(channels, *options);
  }
  if (const auto* options = std::get_if<InstanceNormOptions>(&choice_)) {
    return std::make_shared<InstanceNorm>(channels, *options);
  }
  return nullptr;
}

}  // namespace gnn
