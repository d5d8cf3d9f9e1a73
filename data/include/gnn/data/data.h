#pragma once

#include <gnn/sparse/edge_index.h>
#include <gnn/sparse/features.h>

namespace gnn {

/// One graph, with PyG's field names. Any field may be undefined.
struct Data {
  Features x = {};
  EdgeIndex edge_index = {};
  Tensor edge_weight = {};
  Tensor edge_attr = {};
  Tensor y = {};
  Tensor train_mask = {};
  Tensor val_mask = {};
  Tensor test_mask = {};

  int64_t num_nodes() const;
  int64_t num_edges() const { return edge_index.defined() ? edge_index.num_edges() : 0; }
  int64_t num_features() const { return x.defined() ? x.size(-1) : 0; }
  /// The largest integer label plus one.
  int64_t num_classes() const;

  [[nodiscard]] Data to(Device device) const;
  /// Casts the floating features and edge values. Indices and masks stay as they are, and `y` is
  /// never rounded to half precision: losses take it as it is.
  [[nodiscard]] Data to(DType dtype) const;
};

}  // namespace gnn
