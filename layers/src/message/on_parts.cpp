#include "layers/src/message/on_parts.h"

#include <gnn/ops/factories.h>

#include <map>
#include <unordered_set>

#include "gnn/internal/ops/drop_rows.h"
#include "layers/src/message/edge_watch.h"
#include "sparse/internal/divided_graph.h"

namespace gnn::detail {
namespace {

RowSetPtr rows_read_by(const expr::Value& value, std::unordered_set<const expr::Node*>& seen) {
  if (!value.defined() || !seen.insert(value.get()).second) return nullptr;
  if (value->op == expr::Op::Load) return rows_of(value->tensor);
  for (const expr::Value& input : value->inputs) {
    if (RowSetPtr rows = rows_read_by(input, seen)) return rows;
  }
  return nullptr;
}

RowSetPtr rows_read_by(const MessageNode& node) {
  std::unordered_set<const expr::Node*> seen;
  return rows_read_by(node.value, seen);
}

/// Rewrites messages for some of this rank's edges, or for its rows of a part.
class LocalMessages {
 public:
  using RowsFor = std::function<Tensor(Side side, const Tensor& whole)>;

  /// `ids` gives the places of those edges in the whole.
  LocalMessages(EdgeIndex edges, int64_t count, RowsFor rows_for, std::function<Tensor()> ids)
      : edges_(std::move(edges)),
        count_(count),
        rows_for_(std::move(rows_for)),
        ids_(std::move(ids)),
        rewrite_([](const expr::Node&) { return true; },
                 [this](expr::Node& node) { change(node); }) {}
  LocalMessages(const LocalMessages&) = delete;
  LocalMessages& operator=(const LocalMessages&) = delete;

  MessageNode operator()(MessageNode node) {
    dtype_ = accumulator_of(node.dtype);
    node.value = rewrite_(node.value);
    for (Message& part : node.parts) part = (*this)(node_of(part)).wrapped();
    if (node.edges.defined()) node.edges = edges_;
    if (node.rows) node.rows = count_;
    return node;
  }

 private:
  void change(expr::Node& node) {
    // The arguments of a name may load rows that nothing computes with.
    node.name = nullptr;
    node.arguments.clear();
    // To compute the rows again, the backward pass would have to fetch them again.
    node.recompute = nullptr;
    if (node.op == expr::Op::Load && node.side != Side::Shared) {
      node.tensor = rows_for_(node.side, node.tensor);
    } else if (node.op == expr::Op::DropFactors) {
      // Tiles number their own rows, so the whole graph's mask is stored.
      const Tensor ids = ids_();
      const Tensor factors =
          ones({count_, node.width}, promote_types(dtype_, DType::Float32), ids.device());
      drop_rows_into(factors, factors, node.mask, ids);
      node = *expr::load(Side::Entry, factors).get();
    }
  }

  EdgeIndex edges_;
  int64_t count_;
  RowsFor rows_for_;
  std::function<Tensor()> ids_;
  expr::Rewriter rewrite_;
  DType dtype_ = DType::Float32;
};

/// The operands of messages on a partitioned graph. Each is fetched or cut once.
class Operands {
 public:
  Operands(std::string_view op, const DividedGraph& graph) : op_(op), graph_(graph) {}

  /// Rewriting for the inner nodes starts to fetch rows, and for the boundary waits for them.
  LocalMessages inner() { return of_half(0); }
  LocalMessages boundary() { return of_half(1); }

 private:
  LocalMessages of_half(int half) {
    const EdgeIndex& edges = half == 0 ? graph_.inner : graph_.boundary;
    return {edges, edges.num_edges(),
            [this, half](Side side, const Tensor& whole) { return rows_for(half, side, whole); },
            [this, half] { return graph_.edge_ids()[half]; }};
  }

  Tensor rows_for(int half, Side side, const Tensor& whole) {
    const std::pair key(&TensorImpl::of(whole), side);
    if (side == Side::Entry) {
      if (!of_edges_.contains(key)) of_edges_[key] = graph_.halves(op_, whole);
      return of_edges_[key][half];
    }
    if (!of_nodes_.contains(key)) {
      of_nodes_.try_emplace(key, rows_in(op_, whole, graph_.nodes()),
                            side == Side::Column ? graph_.senders : graph_.receivers);
    }
    RowFetch& fetch = of_nodes_.at(key);
    return half == 0 ? fetch.own() : fetch.finish();
  }

  using Key = std::pair<const TensorImpl*, Side>;

  std::string_view op_;
  const DividedGraph& graph_;
  std::map<Key, std::array<Tensor, 2>> of_edges_;
  std::map<Key, RowFetch> of_nodes_;
};

Messages for_rank(const Messages& messages, LocalMessages local) {
  Messages own = messages;
  for (Message& message : own.aggregated) message = local(node_of(message)).wrapped();
  for (Message& message : own.per_edge) message = local(node_of(message)).wrapped();
  return own;
}

}  // namespace

bool is_on_parts(const MessageNode& node) {
  if (!parts_exist()) return false;
  return node.edges.defined() ? is_partitioned(node.edges.adjacency())
                              : rows_read_by(node) != nullptr;
}

Tensor evaluate_on_parts(const MessageNode& node, DType as) {
  constexpr std::string_view kOp = "Message";
  if (node.edges.defined()) {
    const DividedGraph& graph = DividedGraph::of(kOp, node.edges.adjacency());
    Operands operands(kOp, graph);
    const Tensor of_inner = operands.inner()(node).evaluate(as);
    return graph.joined_edges(of_inner, operands.boundary()(node).evaluate(as));
  }
  const RowSetPtr rows = rows_read_by(node);
  LocalMessages local(
      {}, rows->count(), [&](Side, const Tensor& whole) { return rows_in(kOp, whole, *rows); },
      [&] { return rows->ids(node.device); });
  return make_part(rows, local(node).evaluate(as));
}

Propagated propagate_on_parts(std::string_view op, const Messages& messages, const EdgeIndex& edges,
                              bool is_sum, const PropagateOnRank& on_rank) {
  const DividedGraph& graph = DividedGraph::of(op, edges.adjacency());
  GNN_CHECK(!are_edges_watched(), op, "an explanation needs the whole graph, and not its parts");
  Messages whole = messages;
  for (Message& message : whole.aggregated) message = node_of(message).over(op, edges).wrapped();
  for (Message& message : whole.per_edge) message = node_of(message).over(op, edges).wrapped();

  Operands operands(op, graph);
  Propagated out = on_rank(for_rank(whole, operands.inner()), graph.inner);
  const Propagated rest = on_rank(for_rank(whole, operands.boundary()), graph.boundary);
  for (size_t i = 0; i < out.aggregated.size(); ++i) {
    out.aggregated[i] =
        graph.joined_nodes(std::move(out.aggregated[i]), rest.aggregated[i], is_sum);
  }
  for (size_t i = 0; i < out.per_edge.size(); ++i)
    out.per_edge[i] = graph.joined_edges(out.per_edge[i], rest.per_edge[i]);
  return out;
}

}  // namespace gnn::detail
