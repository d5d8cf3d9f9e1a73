#pragma once

#include <gnn/layers/aggregation.h>
#include <gnn/layers/attention_terms.h>
#include <gnn/layers/explain.h>
#include <gnn/layers/message.h>
#include <gnn/nn/module.h>

namespace gnn {

struct MessagePassingOptions {
  Aggregation aggr = Reduce::Sum;
  Flow flow = Flow::SourceToTarget;
};

/// The base of graph layers: out[i] = aggr over the edges j -> i of message(i, j). What PyG calls
/// the update is whatever `forward` then does with the result.
///
///     propagate(edges, [&](const gnn::Edges& e) { return gnn::relu(e.source(x) + e.edge(a)); });
///
/// A message written with the ops of message.h runs fused with its aggregation, forward and
/// backward, and is never stored. Any other is gathered, computed and scattered. The result has the
/// autocast type, or else that of the node features.
class MessagePassing : public Module {
 public:
  explicit MessagePassing(MessagePassingOptions options = {}) : options_(std::move(options)) {}

  /// `message` takes Edges, and returns a Message or a tensor with a row for each edge.
  template <class Function>
  Tensor propagate(const EdgeIndex& edges, const Function& message) const {
    return aggregate(oriented(edges), [&](const Edges& e) { return Message(message(e)); });
  }

  /// The message itself, with a row for each edge.
  template <class Function>
  Tensor edge_update(const EdgeIndex& edges, const Function& message) const {
    const Edges e(oriented(edges));
    return stored(e.index(), Message(message(e)));
  }

  /// Aggregates the senders' values, each times the softmax of its score over the edges that reach
  /// the node: `out` is [receivers, heads, width]. With a sum, one kernel takes the scores, their
  /// softmax and its dropout, which is faster than propagate with Edges::softmax.
  Attended attend(const EdgeIndex& edges, const AttentionTerms& terms,
                  const AttendOptions& options = {}) const;

  const Aggregation& aggr() const { return options_.aggr; }
  Flow flow() const { return options_.flow; }
  /// The edges, turned so that messages flow from source to target.
  EdgeIndex oriented(const EdgeIndex& edges) const {
    return flow() == Flow::SourceToTarget ? edges : edges.reversed();
  }

 private:
  Tensor aggregate(const EdgeIndex& edges,
                   const std::function<Message(const Edges&)>& message) const;
  static Tensor stored(const EdgeIndex& edges, const Message& message);

  MessagePassingOptions options_;
};

}  // namespace gnn
