#pragma once

// Loaders whose batches hold some nodes and all edges among them, so that a model of any depth runs
// on a batch as on a whole graph. Each batch has the graph's fields, and the attributes
// `node("n_id")` and `edge("e_id")`: int64, each node's and edge's index in the whole graph.
// Options with no comment are as in DataLoaderOptions.

#include <gnn/data/loader.h>
#include <gnn/data/transform.h>

namespace gnn {

struct RandomNodeLoaderOptions {
  int64_t num_parts = 1;
  /// As in PyG, without it each part is a run of consecutive nodes.
  bool shuffle = false;
  std::optional<uint64_t> seed = {};
  int num_workers = 0;
  std::optional<Device> device = {};
  /// Applied to each batch.
  Transform transform = {};
};

/// Cuts the nodes into parts of nodes / num_parts, rounded up. Edges between parts are left out.
class RandomNodeLoader : public Loader<Data> {
 public:
  RandomNodeLoader(const Data& data, const RandomNodeLoaderOptions& options);
};

struct GraphSAINTOptions {
  /// The walks of a batch.
  int64_t batch_size = 1;
  int64_t walk_length = 2;
  /// The batches of an epoch.
  int64_t num_steps = 1;
  /// If positive, the sampler first draws batches until it has seen this many times the graph's
  /// nodes, to estimate `node("node_norm")` and `edge("edge_norm")`.
  int64_t sample_coverage = 0;
  std::optional<uint64_t> seed = {};
  int num_workers = 0;
  std::optional<Device> device = {};
  /// Applied to each batch.
  Transform transform = {};
};

/// Each batch has the nodes that random walks from random nodes visit. A sum of the nodes' losses
/// times node_norm estimates the whole graph's mean loss, and a sum of messages times edge_norm the
/// whole graph's sum. From Zeng et al., "GraphSAINT" (2020).
class GraphSAINTRandomWalkSampler : public Loader<Data> {
 public:
  GraphSAINTRandomWalkSampler(const Data& data, const GraphSAINTOptions& options);
};

struct ShaDowOptions {
  int64_t depth = 2;
  /// The incoming edges to follow from each node; -1 takes all.
  int64_t num_neighbors = 5;
  /// The roots, as an index or a mask; by default all nodes.
  Tensor node_idx = {};
  bool replace = false;
  int64_t batch_size = 1;
  bool shuffle = false;
  bool drop_last = false;
  std::optional<uint64_t> seed = {};
  int num_workers = 0;
  std::optional<Device> device = {};
  /// Applied to each root's graph.
  Transform transform = {};
};

/// Each root gets a graph of its own, of the nodes sampled within `depth` hops. `y` and the masks
/// have a row for each root, and `node_index("root_n_id")` says where the roots are in the batch.
/// From Zeng et al., "Decoupling the Depth and Scope of Graph Neural Networks" (2021).
class ShaDowKHopSampler : public Loader<Batch> {
 public:
  ShaDowKHopSampler(const Data& data, const ShaDowOptions& options);
};

}  // namespace gnn
