#pragma once

// For layers whose messages may pass from one set of nodes to another. Messages flow from senders
// to receivers, which are the edges' sources and targets unless the flow is reversed.

#include <gnn/sparse/features.h>

namespace gnn {

/// One width for both sides, or `gnn::ChannelPair{16, 8}`.
struct ChannelPair {
  ChannelPair(int64_t both) : senders(both), receivers(both), is_one(true) {}
  ChannelPair(int64_t of_senders, int64_t of_receivers)
      : senders(of_senders), receivers(of_receivers) {}

  int64_t senders, receivers;
  bool is_one = false;
};

/// One set of features for both sides, or `gnn::FeaturePair{x_src, x_dst}`.
struct FeaturePair {
  template <std::convertible_to<Features> Both>
  FeaturePair(const Both& both) : senders(both), receivers(both), is_one(true) {}
  /// Layers that add a node's own features to the result leave that out if `of_receivers` is `{}`.
  FeaturePair(Features of_senders, Features of_receivers)
      : senders(std::move(of_senders)), receivers(std::move(of_receivers)) {}

  Features senders, receivers;
  bool is_one = false;
};

}  // namespace gnn
