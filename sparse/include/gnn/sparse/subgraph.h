#pragma once

#include <gnn/sparse/edge_index.h>

namespace gnn {

struct SubgraphOptions {
  /// Numbers the nodes by their positions in the subset.
  bool relabel_nodes = false;
};

struct Subgraph {
  EdgeIndex edge_index;
  Tensor edge_attr;  ///< undefined if none was given
  Tensor edge_mask;  ///< which of the graph's edges were kept
};

/// The edges with both ends in `subset`, a bool mask or an index with no repeats.
Subgraph subgraph(const Tensor& subset, const EdgeIndex& edges, const Tensor& edge_attr = {},
                  const SubgraphOptions& options = {});

struct KHopOptions {
  bool relabel_nodes = false;
  Flow flow = Flow::SourceToTarget;
  /// Keeps only the edges along which messages reach the nodes within the hops.
  bool directed = false;
};

struct KHopSubgraph {
  Tensor subset;  ///< the nodes, ascending
  EdgeIndex edge_index;
  Tensor mapping;  ///< the position in `subset` of each of the given nodes
  Tensor edge_mask;
};

/// The nodes whose messages reach `nodes` in at most `num_hops` steps, and the edges among them.
KHopSubgraph k_hop_subgraph(const Tensor& nodes, int num_hops, const EdgeIndex& edges,
                            const KHopOptions& options = {});

}  // namespace gnn
