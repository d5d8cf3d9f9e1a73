#pragma once

// Training on a graph that is too large for one step. Sampling runs where `edge_index` is. Every
// other field may be on any device, so that large features can stay in host memory.

#include <gnn/data/hetero_data.h>
#include <gnn/data/loader.h>
#include <gnn/data/transform.h>

namespace gnn {

/// The seeds and their sampled neighbourhood. The seeds are the first nodes, and each hop's new
/// nodes follow, so the result for the seeds is `out.slice(0, 0, batch.batch_size)`.
///
/// The batch of a typed graph has all this in its stores, as `batch["user"].batch_size`, and passes
/// as a HeteroData. It has every type of the graph, some perhaps empty.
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
  /// If it was sampled by time, the time of each link.
  Tensor edge_label_time = {};
  /// In a disjoint sample, int64: the seed, or link, of this batch that each node belongs to.
  Tensor batch = {};
  /// The stores, if the graph is typed.
  std::optional<HeteroData> typed = {};

  /// These throw unless the graph is typed.
  operator const HeteroData&() const;
  const NodeStore& operator[](const std::string& type) const;
  const EdgeStore& operator[](const EdgeType& type) const;
  TensorDict x_dict() const;
  EdgeIndexDict edge_index_dict() const;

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

/// Which of the edges that a seed may see are sampled: any, or the latest.
enum class TemporalStrategy { Uniform, Last };

struct NeighborLoaderOptions {
  /// The fan-out of each hop: how many incoming edges to sample for each node that the previous hop
  /// newly reached, in a typed graph from each relation. -1 takes all.
  std::vector<int64_t> num_neighbors = {};
  /// The seeds, as an index or a mask; by default all nodes, or all of `input_type`.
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

  /// In a typed graph: the type of the seeds.
  std::string input_type = {};
  /// In a typed graph: fan-outs that take the place of `num_neighbors` for these relations.
  std::map<EdgeType, std::vector<int64_t>> num_neighbors_of = {};

  /// Each seed gets a subgraph of its own, so a node may be in the batch several times.
  bool disjoint = false;
  /// The name of the node and edge attributes that hold times, such as "time". A seed then reaches
  /// no edge and no node that is later than itself, at any hop. It turns `disjoint` on.
  std::string time_attr = {};
  /// A time for each seed, by default the node's own. With it, `time_attr` defaults to "time".
  Tensor input_time = {};
  TemporalStrategy temporal_strategy = TemporalStrategy::Uniform;

  /// Applied to each batch of a plain graph. It must keep the nodes. If it changes the edges, the
  /// batch has no `e_id` and no `layer_edges`.
  Transform transform = {};
};

class NeighborLoader : public Loader<SampledBatch> {
 public:
  NeighborLoader(const Data& data, const NeighborLoaderOptions& options);
  NeighborLoader(const HeteroData& data, const NeighborLoaderOptions& options);
};

/// Options with no comment are as in NeighborLoaderOptions.
struct LinkNeighborLoaderOptions {
  std::vector<int64_t> num_neighbors = {};
  /// Integers [2, links]. By default those that a split gave the graph, with their labels and
  /// times, or else its edges. A link that is also an edge can carry messages, so remove from the
  /// graph the links that the model must not see, or turn `disjoint` on.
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

  /// In a typed graph: the relation of the links. Its store in the batch gets them.
  std::optional<EdgeType> edge_type = {};
  std::map<EdgeType, std::vector<int64_t>> num_neighbors_of = {};
  /// Negative i has the source of the batch's link i, counting round and round. A source that is
  /// linked to every target gets none.
  bool same_source = false;

  /// Each link gets a subgraph of its own. It has no edge between the link's two nodes, in either
  /// direction, of the link's relation or of those that HeteroData::reverses_of gives.
  bool disjoint = false;
  std::string time_attr = {};
  /// A time for each link. It may be left out if the links are the graph's edges and have times.
  Tensor edge_label_time = {};
  TemporalStrategy temporal_strategy = TemporalStrategy::Uniform;

  Transform transform = {};
};

/// Batches of links. The seeds are the nodes at their ends, without duplicates.
class LinkNeighborLoader : public Loader<SampledBatch> {
 public:
  LinkNeighborLoader(const Data& data, const LinkNeighborLoaderOptions& options);
  LinkNeighborLoader(const HeteroData& data, const LinkNeighborLoaderOptions& options);
  /// A template, so that a graph in braces stays a Data.
  LinkNeighborLoader(const std::derived_from<LinkData> auto& data,
                     const LinkNeighborLoaderOptions& options)
      : LinkNeighborLoader(static_cast<const Data&>(data), with_links(data, options)) {}

 private:
  static LinkNeighborLoaderOptions with_links(const LinkData& data,
                                              const LinkNeighborLoaderOptions& options);
};

}  // namespace gnn
