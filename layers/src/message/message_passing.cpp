// Lowers a message and its aggregation to kernels.

#include <gnn/core/guards.h>
#include <gnn/layers/message_passing.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/matmul.h>

#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/map.h"
#include "layers/src/message/chain.h"
#include "layers/src/message/edge_watch.h"
#include "layers/src/message/on_parts.h"
#include "layers/src/message/path.h"
#include "sparse/internal/reduced_bias.h"
#include "sparse/internal/row_statistics.h"
#include "sparse/internal/scatter.h"
#include "sparse/internal/spmm.h"

namespace gnn {
namespace {

using namespace detail;
using Kind = Aggregation::Kind;

constexpr const char* kNoSum = "an aggregation that is no sum or mean";

// The source alone, or times one number for each edge or head, is a sparse product.
Tensor as_sparse_product(const Expression& chain, const EdgeIndex& edges, Reduce reduce,
                         DType dtype) {
  const bool is_weighted = chain.steps.size() == 2 && chain.steps[1].opcode == Opcode::Multiply;
  if (chain.steps.size() > 1 && !is_weighted) return {};
  ExpressionOperand source = chain.steps.front().operand;
  ExpressionOperand weights = chain.steps.back().operand;
  if (weights.side == Side::Column) std::swap(source, weights);
  const Shape shape = chain.shape_for(edges.num_targets());
  if (source.side != Side::Column || with_rows(source.tensor.shape(), shape[0]) != shape) return {};
  if (!is_weighted) return spmm(edges.adjacency(), {}, source.tensor.to(dtype), reduce);

  if (weights.side != Side::Entry || chain.width() == 0) return {};
  const int64_t heads = row_width(weights.tensor.shape());
  if (heads > 1 && heads == chain.width()) return {};
  if (heads == 1) {
    return spmm(edges.adjacency(), weights.tensor.reshape({edges.num_edges()}),
                source.tensor.to(dtype), reduce);
  }
  const Tensor x = source.tensor.reshape({edges.num_sources(), heads, chain.width() / heads});
  return spmm(edges.adjacency(), weights.tensor.reshape({edges.num_edges(), heads}), x.to(dtype),
              reduce)
      .reshape(shape);
}

Tensor reduce_chain(const MessageNode& node, const EdgeIndex& edges, Reduce reduce, DType dtype) {
  if ((node.is_stored() && node.rows) || reduce == Reduce::Prod) {
    const MessageNode stored = node.stored(kNoSum);
    const Tensor values = stored.evaluate(promote_types(stored.value->tensor.dtype(), dtype));
    return scatter_groups(values.expand(with_rows(values.shape(), edges.num_edges())),
                          row_groups(edges.adjacency()), reduce)
        .to(dtype);
  }
  const Expression chain = as_chain(node, edges);
  if (reduce == Reduce::Sum || reduce == Reduce::Mean) {
    Tensor product = as_sparse_product(chain, edges, reduce, dtype);
    if (product.defined()) return product;
  }
  return reduce_rows(chain, reduce, dtype).values;
}

bool has_chains_as_parts(const MessageNode& node) {
  return node.is_concatenation() && std::ranges::all_of(node.parts, [](const Message& part) {
           return is_chain(node_of(part)) || has_chains_as_parts(node_of(part));
         });
}

Tensor deviation(const Tensor& variance) {
  constexpr double kFlat = 1e-5;
  return where(variance <= kFlat, 0, sqrt(clamp(variance, kFlat)));
}

/// What tiles make of a message that is aggregated by `kind`, a sum or a mean.
expr::Result sum_in_tiles(const MessageNode& node, const EdgeIndex& edges, Kind kind, DType dtype) {
  return {Side::Row, node.value, with_rows(node.whole_shape(), edges.num_targets()),
          kind == Kind::Mean ? accumulator_of(dtype) : dtype};
}

Tensor from_tiles(const Tensor& sums, const EdgeIndex& edges, Kind kind, DType dtype) {
  if (kind == Kind::Sum) return sums;
  return (sums / as_column(row_groups(edges.adjacency())->divisors(), sums.dim())).to(dtype);
}

std::vector<Tensor> run_over(const EdgeIndex& edges, const std::vector<expr::Result>& results) {
  return expr::evaluate(expr::Domain(EntrySet(edges.adjacency())), results);
}

Tensor reduced(const MessageNode& node, const EdgeIndex& edges, const Aggregation::Part& how,
               DType dtype);

// The sum of W m + b is W times the sum of m, and b once for each message.
Tensor reduce_before_linear(const MessageNode& node, const EdgeIndex& edges, Kind kind,
                            DType dtype) {
  // A hub's sum may fit fp16 only after the product.
  const DType inner = kind == Kind::Sum && dtype == DType::Float16 ? DType::Float32 : dtype;
  const Tensor sums = reduced(node_of(node.parts.front()), edges, {kind}, inner);
  const AutocastGuard as_given(std::nullopt);
  const Tensor out = linear(sums, node.weight.to(inner));
  if (!node.bias.defined()) return out.to(dtype);
  return add_reduced_bias(out, node.bias, row_groups(edges.adjacency()), static_cast<Reduce>(kind),
                          dtype);
}

/// The message must be a chain, or a concatenation of chains, unless `how` is a sum or a mean.
Tensor reduced(const MessageNode& node, const EdgeIndex& edges, const Aggregation::Part& how,
               DType dtype) {
  if (is_partitioned(edges)) {
    const auto on_rank = [&](const Messages& own, const EdgeIndex& local) {
      return Propagated{{reduced(node_of(own.aggregated[0]), local, how, dtype)}, {}};
    };
    return propagate_on_parts("reduce", {{node.wrapped()}}, edges, how.kind <= Kind::Mean, on_rank)
        .aggregated[0];
  }
  if (node.weight.defined()) return reduce_before_linear(node, edges, how.kind, dtype);
  if (has_chains_as_parts(node)) {
    std::vector<Tensor> parts;
    parts.reserve(node.parts.size());
    for (const Message& part : node.parts) {
      parts.push_back(reduced(node_of(part), edges, how, dtype));
    }
    return cat(parts, -1);
  }
  if (!is_chain(node)) {
    const Tensor sums = run_over(edges, {sum_in_tiles(node, edges, how.kind, dtype)}).front();
    return from_tiles(sums, edges, how.kind, dtype);
  }
  switch (how.kind) {
    case Kind::Var: return row_variance(as_chain(node, edges), 0).to(dtype);
    case Kind::Std: return deviation(row_variance(as_chain(node, edges), 0)).to(dtype);
    case Kind::Softmax: return row_softmax_average(as_chain(node, edges), how.t).to(dtype);
    default: return reduce_chain(node, edges, static_cast<Reduce>(how.kind), dtype);
  }
}

Tensor for_each_edge(const MessageNode& node, const EdgeIndex& edges) {
  const Tensor values = node.evaluate(node.dtype);
  return node.rows ? values : values.expand(with_rows(values.shape(), edges.num_edges()));
}

Tensor aggregated(MessageNode node, const EdgeIndex& edges, const Aggregation& aggr, DType dtype) {
  const bool has_kernel =
      std::ranges::any_of(aggr.parts(), [](const auto& part) { return part.module == nullptr; });
  if (has_kernel && !aggr.is_linear() && !is_chain(node) && !has_chains_as_parts(node))
    node = node.stored(kNoSum);
  std::vector<Tensor> results;
  for (const Aggregation::Part& part : aggr.parts()) {
    if (part.module == nullptr) {
      results.push_back(reduced(node, edges, part, dtype));
    } else {
      const Message message = node.rows ? node.wrapped() : Message(for_each_edge(node, edges));
      results.push_back(part.module->aggregate(Edges(edges), message).to(dtype));
    }
  }
  if (results.size() == 1) return results.front();
  return node.shape.empty() ? stack(results, -1) : cat(results, -1);
}

/// Computes all messages that are not stored, in one pass. The first ones fill `sums`, if the
/// aggregation is a sum or a mean. All others become stored.
void compute_together(std::vector<MessageNode>& nodes, std::span<Tensor> sums,
                      const EdgeIndex& edges, const Aggregation& aggr) {
  const Kind kind = aggr.parts().front().kind;
  std::vector<expr::Result> results;
  std::vector<size_t> numbers;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const MessageNode& node = nodes[i] = nodes[i].for_graph();
    if (node.is_stored() || !node.can_grow()) continue;
    if (i < sums.size() && !aggr.is_linear()) note_gather(kNoSum);
    results.push_back(i < sums.size() && aggr.is_linear()
                          ? sum_in_tiles(node, edges, kind, autocast_type(node.dtype))
                          : expr::Result{Side::Entry, node.value, node.whole_shape(), node.dtype});
    numbers.push_back(i);
  }
  const std::vector<Tensor> computed = run_over(edges, results);
  for (size_t j = 0; j < computed.size(); ++j) {
    MessageNode& node = nodes[numbers[j]];
    if (results[j].side == Side::Row) {
      sums[numbers[j]] = from_tiles(computed[j], edges, kind, autocast_type(node.dtype));
    } else {
      node = node.with(expr::load(Side::Entry, computed[j]));
    }
  }
}

}  // namespace

Tensor AggregationModule::reduce(const Edges& e, const Message& m, const Aggregation& how) {
  GNN_CHECK(is_floating(m.dtype()), "reduce", "needs a floating message, got {}",
            to_string(m.dtype()));
  return aggregated(node_of(m).over("reduce", e.index()), e.index(), how, m.dtype());
}

Propagated MessagePassing::run(std::string_view op, const EdgeIndex& edges,
                               const std::function<Messages(const Edges&)>& function) const {
  PathNote path;
  const Messages messages = masked(function(Edges(edges)), edges, flow());
  // A module may look across the targets, so it is given the whole graph.
  if (is_partitioned(edges) &&
      std::ranges::count(aggr().parts(), Kind::Module, &Aggregation::Part::kind) == 0) {
    return propagate_on_parts(op, messages, edges, aggr().is_linear(),
                              [&](const Messages& own, const EdgeIndex& on_rank) {
                                return run(op, on_rank, [&](const Edges&) { return own; });
                              });
  }
  std::vector<MessageNode> given;
  for (const Message& message : messages.aggregated) {
    GNN_CHECK(is_floating(message.dtype()), op, "needs a floating message, got {}",
              to_string(message.dtype()));
    given.push_back(node_of(message).over(op, edges));
  }
  for (const Message& message : messages.per_edge)
    given.push_back(node_of(message).over(op, edges));

  path.start();
  Propagated out{std::vector<Tensor>(messages.aggregated.size()), {}};
  std::vector<MessageNode> nodes = given;
  if (nodes.size() > 1) compute_together(nodes, out.aggregated, edges, aggr());
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (i >= out.aggregated.size()) {
      out.per_edge.push_back(for_each_edge(nodes[i], edges));
    } else if (!out.aggregated[i].defined()) {
      out.aggregated[i] = aggregated(nodes[i], edges, aggr(), autocast_type(nodes[i].dtype));
    }
  }
  if (path.is_read()) {
    path.finish(given,
                out.aggregated.empty()
                    ? "for each edge"
                    : to_string(aggr()) + (out.per_edge.empty() ? "" : " and for each edge"));
  }
  return out;
}

}  // namespace gnn
