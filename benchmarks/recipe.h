#pragma once

// What `gnn train` does by default on a citation graph, which the peers do too.

#include <gnn/data/transforms.h>
#include <gnn/pipeline/compute_options.h>
#include <gnn/train/adam.h>

namespace gnn::bench {

inline Adam recipe_adam(double lr) { return Adam({.lr = lr, .weight_decay = 5e-4}); }

inline Data with_recipe_features(const Data& data) {
  return to_sparse_features(normalize_features(data));
}

}  // namespace gnn::bench
