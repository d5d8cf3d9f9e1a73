#pragma once

#include <gnn/data/data.h>

namespace gnn {

/// Several graphs as one, with no edge between them. Each field is the graphs' rows, concatenated.
/// `y` and the masks have one row for each label: of a node, or of a graph.
///
///     gnn::global_add_pool(conv(batch.x, batch.edge_index), batch.batch, batch.num_graphs())
struct Batch : Data {
  /// int64 [N]: each node's graph.
  Tensor batch = {};
  /// int64 [graphs + 1]: where each graph's nodes, edges and labels start, so the rows must keep
  /// their order. Without these it counts as one graph.
  Tensor ptr = {}, edge_ptr = {}, label_ptr = {};

  /// The graphs must have the same fields and attributes, on one device, but one with no edges
  /// needs none for edges. A scalar `y` counts as [1].
  static Batch from_data_list(const std::vector<Data>& graphs);

  int64_t num_graphs() const { return ptr.defined() ? ptr.numel() - 1 : 1; }
  /// The graphs that an index or a mask picks, in its order. It may be on any device.
  Batch operator[](const Tensor& graphs) const;
  Data get_example(int64_t graph) const;
  std::vector<Data> to_data_list() const;

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): they keep the added fields.
  [[nodiscard]] Batch to(Device device) const;
  [[nodiscard]] Batch to(DType dtype) const;
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)
};

}  // namespace gnn
