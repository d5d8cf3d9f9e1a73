#pragma once

// What all recipes for citation graphs have in common, which `gnn train` and the benchmarks share.

#include <gnn/data/transforms.h>
#include <gnn/train/adam.h>
#include <gnn/train/precision.h>

namespace gnn::cli {

inline constexpr int kRecipeEpochs = 200;
inline constexpr double kRecipeWeightDecay = 5e-4;

inline Adam recipe_adam(double lr) { return Adam({.lr = lr, .weight_decay = kRecipeWeightDecay}); }

inline Data with_recipe_features(const Data& data) {
  return to_sparse_features(normalize_features(data));
}

/// Casts dense features once, so that autocast has nothing to do in each step.
template <class Graph>
Graph placed(Graph data, Device device, const Precision& precision) {
  const DType dtype = precision.compute.autocast.value_or(DType::Float32);
  if (!data.x.is_sparse() && is_floating(data.x.dtype())) data.x = data.x.to(dtype);
  if (data.edge_attr.defined() && data.edge_attr.is_floating()) {
    data.edge_attr = data.edge_attr.to(dtype);
  }
  return data.to(device);
}

}  // namespace gnn::cli
