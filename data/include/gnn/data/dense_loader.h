#pragma once

#include <gnn/data/data_loader.h>

namespace gnn {

/// Replaces a graph's edges by the node attribute "adj" [N, N], which holds `edge_attr`, or
/// `edge_weight`, or else ones: see to_dense_adj. A graph with a second field on its edges is
/// refused.
///
/// With `num_nodes`, all that has a row for each node is padded with zeros, and a larger graph is
/// refused. The bool node attribute "mask" is false for the padding. Labels of one row count as the
/// graph's.
struct ToDense : Transform {
  explicit ToDense(std::optional<int64_t> num_nodes = {});
};

/// Graphs of one size, stacked. A field of the nodes is [B, N, ...], and one of the graphs [B,
/// ...].
struct DenseBatch {
  Tensor x = {}, adj = {}, mask = {}, y = {}, pos = {};
  /// All other fields and attributes, by name: "train_mask", or "node.charge" and "graph.energy".
  std::map<std::string, Tensor> others = {};

  /// Of graphs that ToDense has brought to one size.
  static DenseBatch from_batch(const Batch& graphs);
  int64_t num_graphs() const { return adj.size(0); }
};

/// DataLoader for dense layers.
///
///     gnn::DenseDataLoader loader(gnn::ToDense(30)(graphs), {.batch_size = 20, .shuffle = true});
class DenseDataLoader : public Loader<DenseBatch> {
 public:
  explicit DenseDataLoader(const Batch& graphs, const DataLoaderOptions& options = {});
  explicit DenseDataLoader(const std::vector<Data>& graphs, const DataLoaderOptions& options = {})
      : DenseDataLoader(Batch::from_data_list(graphs), options) {}
};

}  // namespace gnn
