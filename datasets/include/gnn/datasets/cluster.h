#pragma once

// Cluster-GCN (Chiang et al. 2019): one process trains on a few of a graph's parts at a time.

#include <gnn/data/loader.h>
#include <gnn/datasets/partition.h>

namespace gnn {

/// Some parts of a graph, with all edges among them.
struct ClusterBatch : Data {
  /// int64: each node's and each edge's index in the whole graph.
  Tensor n_id = {}, e_id = {};
};

/// A graph that partition_nodes has cut. Copies share it.
///
///     const gnn::ClusterData clusters(data, {.num_parts = 128});
class ClusterData {
 public:
  ClusterData(const Data& data, const PartitionOptions& options);
  /// With a partition that you have kept: integers [nodes], from 0.
  ClusterData(const Data& data, const Tensor& part_of_node);

  int64_t size() const;
  /// int64 [nodes], on the CPU.
  const Tensor& part_of_node() const;
  ClusterBatch operator[](int64_t part) const;
  /// The nodes of these distinct parts, in their order, and the edges within and between them.
  ClusterBatch operator[](const Tensor& parts) const;

 private:
  struct Clusters;
  std::shared_ptr<const Clusters> clusters_;
};

/// Options with no comment are as in DataLoaderOptions.
struct ClusterLoaderOptions {
  /// The parts in a batch.
  int64_t batch_size = 1;
  bool shuffle = false;
  bool drop_last = false;
  std::optional<uint64_t> seed = {};
  int num_workers = 0;
  std::optional<Device> device = {};
};

///     gnn::ClusterLoader loader(clusters, {.batch_size = 16, .shuffle = true});
class ClusterLoader : public Loader<ClusterBatch> {
 public:
  explicit ClusterLoader(const ClusterData& clusters, const ClusterLoaderOptions& options = {});
};

}  // namespace gnn
