#pragma once

// A message is written with parts, in the whole graph's shapes. Only when it is computed do its
// tensors become this rank's rows, and its sources' rows come from their owners.

#include <gnn/layers/message_passing.h>
#include <gnn/sparse/partitioned_graph.h>

#include "layers/src/message/message_node.h"

namespace gnn::detail {

/// Whether it is over a partitioned graph, or over the rows of a part.
bool is_on_parts(const MessageNode& node);

/// MessageNode::evaluate, for such a message.
Tensor evaluate_on_parts(const MessageNode& node, DType as);

using PropagateOnRank = std::function<Propagated(const Messages&, const EdgeIndex&)>;

/// Calls `on_rank` for the inner nodes while the halo is on its way, and then for the boundary.
/// A mean counts as a sum.
Propagated propagate_on_parts(std::string_view op, const Messages& messages, const EdgeIndex& edges,
                              bool is_sum, const PropagateOnRank& on_rank);

}  // namespace gnn::detail
