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

/// Several results of one message function.
struct Messages {
  std::vector<Message> aggregated = {};
  /// These are returned with a row for each edge.
  std::vector<Message> per_edge = {};
};

struct Propagated {
  std::vector<Tensor> aggregated, per_edge;
};

/// The base of graph layers: out[i] = aggr over the edges j -> i of message(i, j). What PyG calls
/// the update is whatever `forward` then does with the result.
///
///     propagate(edges, [&](const gnn::Edges& e) { return gnn::relu(e.source(x) + e.edge(a)); });
///
/// A message written with the ops of message.h, Linear and the norms runs fused with a sum or a
/// mean, in derivatives of any order too, and is never stored. Any other is gathered, computed and
/// scattered. The result has the autocast type, or else that of the node features.
class MessagePassing : public Module {
 public:
  explicit MessagePassing(MessagePassingOptions options = {}) : options_(std::move(options)) {
    for (const auto& [name, module] : aggr().named_modules()) adopt(name, module);
  }

  /// `message` takes Edges, and returns a Message or a tensor with a row for each edge.
  template <class Function>
  Tensor propagate(const EdgeIndex& edges, const Function& message) const {
    const auto one = [&](const Edges& e) { return Messages{.aggregated = {Message(message(e))}}; };
    return std::move(run("propagate", oriented(edges), one).aggregated.front());
  }

  /// Several results in one pass over the edges, which computes what they share once.
  Propagated propagate_all(const EdgeIndex& edges,
                           const std::function<Messages(const Edges&)>& messages) const {
    return run("propagate_all", oriented(edges), messages);
  }

  /// The message itself, with a row for each edge.
  template <class Function>
  Tensor edge_update(const EdgeIndex& edges, const Function& message) const {
    const auto one = [&](const Edges& e) { return Messages{.per_edge = {Message(message(e))}}; };
    return std::move(run("edge_update", oriented(edges), one).per_edge.front());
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
  Propagated run(std::string_view op, const EdgeIndex& edges,
                 const std::function<Messages(const Edges&)>& function) const;

  MessagePassingOptions options_;
};

}  // namespace gnn
