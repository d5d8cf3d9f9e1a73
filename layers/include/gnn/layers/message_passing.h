#pragma once

#include <gnn/layers/message.h>
#include <gnn/nn/module.h>
#include <gnn/sparse/reduce.h>

namespace gnn {

struct MessagePassingOptions {
  Reduce aggr = Reduce::Sum;
  Flow flow = Flow::SourceToTarget;
};

/// The base of graph layers: out[i] = aggr over the edges j -> i of message(i, j).
///
///     propagate(edges, [&](const gnn::Edges& e) { return e.source(x) * e.edge(weight); });
///
/// The source alone, or times one number for each edge, runs as one sparse product, forward and
/// backward. Any other message is gathered, computed and scattered. The result has the floating
/// type of the node features; a sparse product follows autocast.
class MessagePassing : public Module {
 public:
  explicit MessagePassing(const MessagePassingOptions& options = {}) : options_(options) {}

  /// `message` takes Edges, and returns a Message or a tensor with a row for each edge.
  template <class Function>
  Tensor propagate(const EdgeIndex& edges, const Function& message) const {
    const Edges oriented(options_.flow == Flow::SourceToTarget ? edges : edges.reversed());
    return aggregate(oriented.index(), Message(message(oriented)));
  }

 private:
  Tensor aggregate(const EdgeIndex& edges, const Message& message) const;

  MessagePassingOptions options_;
};

/// Runs `forward`, and returns a line for each propagate in it that says which path it took.
std::string explain(const std::function<void()>& forward);

}  // namespace gnn
