#pragma once

#include <gnn/data/transform.h>

#include <optional>

namespace gnn {

struct RandomNodeSplitOptions {
  /// "train_rest": all but the validation and test nodes train. "test_rest": num_train_per_class
  /// train, and all but those and the validation nodes are the test. "random": all three counts.
  std::string split = "train_rest";
  /// With more than one, each mask is [nodes, num_splits].
  int64_t num_splits = 1;
  int64_t num_train_per_class = 20;
  /// Below 1 a share of the labelled nodes, and otherwise a count.
  double num_val = 500, num_test = 1000;
  /// Without one, it draws from the process's generator.
  std::optional<uint64_t> seed = {};
};

/// Sets the three masks. None picks a node whose class is negative, or whose targets are all NaN.
/// It throws if there are too few nodes for the counts.
struct RandomNodeSplit : Transform {
  explicit RandomNodeSplit(const RandomNodeSplitOptions& options = {});
};

}  // namespace gnn
