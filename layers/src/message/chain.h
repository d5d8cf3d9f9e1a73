#pragma once

// A few elementwise steps, each of which reads one operand, are a chain. Chains have kernels of
// their own, for every aggregation.

#include "layers/src/message/message_node.h"

namespace gnn::detail {

bool is_chain(const MessageNode& message);
/// A factor that is narrower than the message is computed now, once for each edge.
Expression as_chain(const MessageNode& message, const EdgeIndex& edges);

}  // namespace gnn::detail
