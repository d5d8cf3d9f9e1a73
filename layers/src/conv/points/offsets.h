#pragma once

#include <gnn/sparse/self_loops.h>

#include "../options.h"

namespace gnn::conv {

/// Both sides have positions, with as many coordinates.
inline void require_positions(std::string_view op, const FeaturePair& pos, const EdgeIndex& edges) {
  require(pos.senders.defined() && pos.receivers.defined(), op,
          "needs the positions of both sides");
  require_rows(op, pos.senders, edges.num_sources(), kAnyChannels, "position that sends");
  require_rows(op, pos.receivers, edges.num_targets(), pos.senders.size(1),
               "position that receives");
}

/// pos_j - pos_i, in the type of the network that reads it. Positions may be of a wider one, and
/// only their difference is rounded.
inline Message offsets(const Edges& e, const FeaturePair& pos, const Module* network) {
  const Message difference = e.source(pos.senders) - e.target(pos.receivers);
  const auto parameters = network != nullptr ? network->parameters() : std::vector<Parameter>();
  return difference.to(parameters.empty() ? difference.dtype() : parameters.front().dtype());
}

}  // namespace gnn::conv
