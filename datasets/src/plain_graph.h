#pragma once

#include <cstdint>
#include <vector>

#include "datasets/src/adjacency.h"

namespace gnn {
struct Data;
}

namespace gnn::detail {

/// A graph for node classification, before it becomes tensors.
struct PlainGraph {
  Adjacency edges;
  int64_t num_features = 0;
  std::vector<float> features;  ///< row-major
  std::vector<int64_t> labels;
  std::vector<bool> train_mask;
  std::vector<bool> val_mask;
  std::vector<bool> test_mask;
};

/// True in [begin, end).
std::vector<bool> range_mask(int64_t size, int64_t begin, int64_t end);

/// Features and masks that are empty stay undefined.
Data to_data(PlainGraph graph);

}  // namespace gnn::detail
