#pragma once

// What message passing does for edge_mask.h.

#include <gnn/layers/message_passing.h>

namespace gnn::detail {

struct EdgeWatch;

/// For a scope, edges are not the graph's, but only stand for groups of rows, as in a readout.
class UnwatchedGuard {
 public:
  UnwatchedGuard();
  ~UnwatchedGuard();
  UnwatchedGuard(const UnwatchedGuard&) = delete;
  UnwatchedGuard& operator=(const UnwatchedGuard&) = delete;

 private:
  EdgeWatch* outer_;
};

/// Whether messages are being masked, or attention recorded.
bool are_edges_watched();

/// The factor of each edge's message, or undefined if there is no mask.
Tensor mask_factors(const EdgeIndex& edges);

/// Messages flow along `edges`, which are those that the layer was given, turned by `flow`.
Messages masked(Messages messages, const EdgeIndex& edges, Flow flow);

/// Returns `weights`, which has a row for each of the edges.
Tensor noted_as_attention(Tensor weights, const EdgeIndex& edges);

}  // namespace gnn::detail
