#include <gnn/layers/message_passing.h>

#include "gnn/src/ops/copy.h"
#include "layers/src/message_node.h"
#include "sparse/src/gather.h"
#include "sparse/src/pattern.h"
#include "sparse/src/spmm.h"

namespace gnn {
namespace {

using namespace detail;
using Kind = MessageNode::Kind;

thread_local std::string* explanation = nullptr;

void note_path(std::string_view path, Reduce aggr) {
  if (explanation != nullptr) *explanation += fmt::format("{}, {}\n", path, to_string(aggr));
}

struct WeightedSource {
  Tensor x;
  Tensor weights;  ///< undefined for a plain copy
};

bool is_source(const MessageNode& node, const EdgeIndex& edges) {
  return node.kind == Kind::Source && node.tensor.is_floating() &&
         node.edges.adjacency().is_same(edges.adjacency());
}

bool scales(const MessageNode& node, const Tensor& x, const EdgeIndex& edges) {
  return node.kind == Kind::Edge && node.tensor.is_floating() && node.tensor.dim() > 0 &&
         node.tensor.dim() <= x.dim() && node.tensor.device() == x.device() &&
         node.tensor.size(0) == edges.num_edges() && row_width(node.tensor.shape()) == 1;
}

std::optional<WeightedSource> as_weighted_source(const MessageNode& node, const EdgeIndex& edges) {
  if (is_source(node, edges)) return WeightedSource{node.tensor, {}};
  if (node.kind != Kind::Multiply) return std::nullopt;
  for (const auto& [source, weight] :
       {std::tie(node.left, node.right), std::tie(node.right, node.left)}) {
    if (is_source(*source, edges) && scales(*weight, source->tensor, edges)) {
      return WeightedSource{source->tensor, weight->tensor.reshape({edges.num_edges()})};
    }
  }
  return std::nullopt;
}

}  // namespace

Tensor MessagePassing::aggregate(const EdgeIndex& edges, const Message& message) const {
  const auto fused = as_weighted_source(MessageNode::of(message), edges);
  if (fused && (options_.aggr == Reduce::Sum || options_.aggr == Reduce::Mean)) {
    note_path(fused->weights.defined() ? "fused: source * edge" : "fused: source", options_.aggr);
    return spmm(edges.adjacency(), fused->weights, autocast_input(fused->x), options_.aggr);
  }
  note_path("gather and scatter", options_.aggr);
  const Tensor values = Edges(edges).edge(message);
  require_floating("propagate", values);
  return scatter_groups(values, row_groups(edges.adjacency()), options_.aggr);
}

std::string explain(const std::function<void()>& forward) {
  std::string lines;
  const auto restore = [](std::string* outer) { explanation = outer; };
  const std::shared_ptr<std::string> scope(std::exchange(explanation, &lines), restore);
  forward();
  return lines;
}

}  // namespace gnn
