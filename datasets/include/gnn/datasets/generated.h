#pragma once

#include <gnn/data/data.h>

#include <cstdint>

namespace gnn {

/// The defaults give a graph of Cora's size and of about its difficulty.
struct CitationGraphOptions {
  int64_t nodes = 2708;
  /// Citations drawn. Each gives two edges, unless it is a self-loop or a duplicate.
  int64_t pairs = 5278;
  /// Words in the vocabulary.
  int64_t features = 1433;
  int64_t classes = 7;
  /// The share of citations that stay within a class.
  double homophily = 0.8;
  int64_t train_per_class = 20;
  int64_t val_nodes = 500;
  int64_t test_nodes = 1000;
  uint64_t seed = 0;
};

/// A graph to learn from without any files: papers mostly cite their own class, and favour its
/// words. `x` is a dense fp32 bag of words. As in Planetoid, the training nodes come first, then
/// the validation nodes, and the test nodes come last. Edges are symmetric and sorted by target
/// and then by source. The same options give the same graph.
Data citation_graph(const CitationGraphOptions& options = {});

struct PowerLawOptions {
  int64_t nodes = 10'000;
  /// Pairs of nodes drawn. Each gives two edges, unless it is a self-loop or a duplicate.
  int64_t pairs = 100'000;
  /// 1 draws nodes uniformly; more gives larger hubs.
  double skew = 2;
  /// 0 leaves `x` undefined.
  int64_t features = 0;
  int64_t classes = 2;
  uint64_t seed = 0;
};

/// A graph for benchmarks, with nothing to learn. Each end of a pair is floor(nodes × u^skew) for a
/// uniform u, and the ids are then shuffled. Edges are symmetric and sorted by target and then by
/// source. Features are standard normal, labels are uniform, and `train_mask`, the only mask, holds
/// the first half of the nodes. The same options give the same graph at any thread count.
Data power_law_graph(const PowerLawOptions& options);

}  // namespace gnn
