#pragma once

// Training on a graph that is too large for one step. Sampling runs where `edge_index` is. Every
// other field may be on any device, so that large features can stay in host memory.

#include <gnn/data/data.h>
#include <gnn/data/loader.h>

namespace gnn {

/// The seeds and their sampled neighbourhood. The seeds are the first nodes, and each hop's new
/// nodes follow, so the result for the seeds is `out.slice(0, 0, batch.batch_size)`.
struct SampledBatch : Data {
  int64_t batch_size = 0;
  /// int64: each node's and each edge's index in the whole graph.
  Tensor n_id = {}, e_id = {};
  /// int64: the positions of this batch's seeds, or links, among the loader's.
  Tensor input_id = {};
  /// The count of seeds, and then that of each hop's new nodes.
  std::vector<int64_t> num_sampled_nodes = {};
  std::vector<int64_t> num_sampled_edges = {};
  /// From a LinkNeighborLoader: [2, links] in this batch's node indices, and a label for each.
  Tensor edge_label_index = {}, edge_label = {};

  /// For a model with one layer for each hop: just the edges that this layer needs, as a bipartite
  /// graph. Its sources and its targets are each a prefix of the batch's nodes, and the targets are
  /// the nodes that the next layer reads. That skips most of the work:
  ///
  ///     h = conv(gnn::FeaturePair{h, h.slice(0, 0, edges.num_targets())}, edges);
  EdgeIndex layer_edges(int layer) const;

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): they keep the added fields.
  [[nodiscard]] SampledBatch to(Device device) const;
  [[nodiscard]] SampledBatch to(DType dtype) const;
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)
};

struct NeighborLoaderOptions {
  /// The fan-out of each hop: how many incoming edges to sample for each node that the previous hop
  /// newly reached. -1 takes all.
  std::vector<int64_t> num_neighbors = {};
  /// The seeds, as an index or a mask; by default all nodes.
  Tensor input_nodes = {};
  int64_t batch_size = 1;
  bool shuffle = false;
  /// Samples with replacement, so an edge may be drawn several times.
  bool replace = false;
  bool drop_last = false;
  std::optional<uint64_t> seed = {};
  /// Threads that each prefetch one batch. With 0, the caller's threads make each batch on demand.
  int num_workers = 1;
  /// Where the batches go; by default to the device of `edge_index`.
  std::optional<Device> device = {};
  /// In a ProcessGroup, each rank gets its part of every batch, which may be empty. `batch_size`
  /// is the total over all ranks, and every rank must start each epoch.
  bool distributed = false;
};

class NeighborLoader : public Loader<SampledBatch> {
 public:
  NeighborLoader(const Data& data, const NeighborLoaderOptions& options);
};

/// Options with no comment are as in NeighborLoaderOptions.
struct LinkNeighborLoaderOptions {
  std::vector<int64_t> num_neighbors = {};
  /// Integers [2, links]; by default the graph's edges. A link that is also an edge can carry
  /// messages, so remove from the graph the links that the model must not see.
  Tensor edge_label_index = {};
  /// A row for each link. By default 1, in fp32.
  Tensor edge_label = {};
  /// Adds this many random pairs for each link, with the label 0. To avoid false negatives, none is
  /// a self-loop, an edge or a link, nor in an undirected graph a link's reverse. As in PyG, if the
  /// smallest `edge_label` is 0, all are then increased by 1.
  double neg_sampling_ratio = 0;
  int64_t batch_size = 1;
  bool shuffle = false;
  bool replace = false;
  bool drop_last = false;
  std::optional<uint64_t> seed = {};
  int num_workers = 1;
  std::optional<Device> device = {};
  bool distributed = false;
};

/// Batches of links. The seeds are the nodes at their ends, without duplicates.
class LinkNeighborLoader : public Loader<SampledBatch> {
 public:
  LinkNeighborLoader(const Data& data, const LinkNeighborLoaderOptions& options);
};

}  // namespace gnn
