#pragma once

// Splits of a graph's links for training, validation and testing. No held-out link carries a
// message in its own part or an earlier one: not as a repeated edge, a reversed one or in a reverse
// relation.

#include <gnn/data/hetero_data.h>

namespace gnn {

struct LinkSplitOptions {
  /// Below 1 a share of the links, and otherwise their count.
  double num_val = 0.1, num_test = 0.2;
  /// An undirected graph lists each link once, from its lower node. By default the edges decide.
  std::optional<bool> is_undirected = {};
  /// The edge attribute, such as "rating", that gives `edge_label`. By default that is 1, in fp32.
  std::string key = {};
  /// Random pairs for each link, which follow the links and have the label 0. None is an edge of
  /// the whole graph. As in PyG, if the smallest label of `key` is 0, all are then increased by 1.
  double neg_sampling_ratio = 1;
  /// Turn it off to draw fresh negatives in each step.
  bool add_negative_train_samples = true;
  /// Negative i has the source of link i, counting round and round. A source that is linked to
  /// every target gets none.
  bool same_source = false;
  /// This share, or count, of the training links is what training predicts, and only the others
  /// carry its messages. With 0, all do both.
  double disjoint_train_ratio = 0;
  /// A reverse relation that HeteroData::reverses_of does not find.
  std::optional<EdgeType> rev_edge_type = {};
  /// Without one, it draws from the process's generator. The ranks of a job need the same split.
  std::optional<uint64_t> seed = {};
};

/// Training and validation pass messages along the training links, and the test along those and the
/// validation links: `const auto [train, val, test] = ...`.
template <class Graph>
struct LinkSplit {
  Graph train, val, test;
};

/// PyG's RandomLinkSplit. All edges between two nodes go to the same part, and count as one link in
/// its size. Each part lists its links in the order of the graph's edges.
LinkSplit<LinkData> random_link_split(const Data& data, const LinkSplitOptions& options = {});
/// Splits one relation, whose store gets the links, and its reverses with it.
LinkSplit<HeteroData> random_link_split(const HeteroData& data, const EdgeType& type,
                                        const LinkSplitOptions& options = {});

struct SplitTimes {
  /// An edge's time is the latest of its own attribute of this name and those of its two nodes.
  std::string time_attr = "time";
  /// When validation and the test begin, in place of `num_val` and `num_test`.
  std::optional<double> val_time = {}, test_time = {};
};

/// The latest links are the test, and those before them validate. Links of one time stay together.
/// No relation keeps an edge from a part's own period or later, and a pair that was linked in an
/// earlier period is not asked for again. It sets `edge_label_time`.
LinkSplit<LinkData> temporal_link_split(const Data& data, const LinkSplitOptions& options = {},
                                        const SplitTimes& times = {});
LinkSplit<HeteroData> temporal_link_split(const HeteroData& data, const EdgeType& type,
                                          const LinkSplitOptions& options = {},
                                          const SplitTimes& times = {});

}  // namespace gnn
