// Lowers a message and its aggregation to kernels.

#include <gnn/core/guards.h>
#include <gnn/layers/message_passing.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/matmul.h>

#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/map.h"
#include "layers/src/message/path.h"
#include "sparse/internal/reduced_bias.h"
#include "sparse/internal/row_statistics.h"
#include "sparse/internal/scatter.h"
#include "sparse/internal/spmm.h"

namespace gnn {
namespace {

using namespace detail;
using Kind = Aggregation::Kind;

// The source alone, or times one number for each edge or head, is a sparse product.
Tensor as_sparse_product(const MessageNode& node, const EdgeIndex& edges, Reduce reduce,
                         DType dtype) {
  const bool is_weighted = node.steps.size() == 2 && node.steps[1].opcode == Opcode::Multiply;
  if (!node.is_operand() && !is_weighted) return {};
  ExpressionOperand source = node.steps.front().operand;
  ExpressionOperand weights = node.steps.back().operand;
  if (weights.side == Side::Column) std::swap(source, weights);
  if (source.side != Side::Column || MessageNode::leaf(source).shape != node.shape) return {};
  if (!is_weighted) return spmm(edges.adjacency(), {}, source.tensor.to(dtype), reduce);

  if (weights.side != Side::Entry || node.width() == 0) return {};
  const int64_t heads = row_width(weights.tensor.shape());
  if (heads > 1 && heads == node.width()) return {};
  if (heads == 1) {
    return spmm(edges.adjacency(), weights.tensor.reshape({edges.num_edges()}),
                source.tensor.to(dtype), reduce);
  }
  const Tensor x = source.tensor.reshape({edges.num_sources(), heads, node.width() / heads});
  return spmm(edges.adjacency(), weights.tensor.reshape({edges.num_edges(), heads}), x.to(dtype),
              reduce)
      .reshape(with_rows(source.tensor.shape(), edges.num_targets()));
}

Tensor reduce_chain(const MessageNode& node, const EdgeIndex& edges, Reduce reduce, DType dtype) {
  const bool is_stored = node.is_operand() && node.operand().side == Side::Entry;
  if (is_stored || reduce == Reduce::Prod) {
    const Tensor values = node.stored().operand().tensor;
    const Tensor rows = values.expand(with_rows(values.shape(), edges.num_edges()));
    return scatter_groups(rows.to(promote_types(rows.dtype(), dtype)),
                          row_groups(edges.adjacency()), reduce)
        .to(dtype);
  }
  if (reduce == Reduce::Sum || reduce == Reduce::Mean) {
    Tensor product = as_sparse_product(node, edges, reduce, dtype);
    if (product.defined()) return product;
  }
  return reduce_rows(node.expression(edges), reduce, dtype).values;
}

Tensor deviation(const Tensor& variance) {
  constexpr double kFlat = 1e-5;
  return where(variance <= kFlat, 0, sqrt(clamp(variance, kFlat)));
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

Tensor reduced(const MessageNode& node, const EdgeIndex& edges, const Aggregation::Part& how,
               DType dtype) {
  if (node.weight.defined()) {
    return how.kind <= Kind::Mean ? reduce_before_linear(node, edges, how.kind, dtype)
                                  : reduced(node.stored(), edges, how, dtype);
  }
  if (!node.is_chain()) {
    std::vector<Tensor> parts;
    parts.reserve(node.parts.size());
    for (const Message& part : node.parts) {
      parts.push_back(reduced(node_of(part), edges, how, dtype));
    }
    return cat(parts, -1);
  }
  switch (how.kind) {
    case Kind::Var: return row_variance(node.expression(edges), 0).to(dtype);
    case Kind::Std: return deviation(row_variance(node.expression(edges), 0)).to(dtype);
    case Kind::Softmax: return row_softmax_average(node.expression(edges), how.t).to(dtype);
    default: return reduce_chain(node, edges, static_cast<Reduce>(how.kind), dtype);
  }
}

}  // namespace

Tensor MessagePassing::aggregate(const EdgeIndex& edges,
                                 const std::function<Message(const Edges&)>& message) const {
  const uint64_t gathers_before = gather_count();
  MessageNode node = node_of(message(Edges(edges))).over("propagate", edges);
  PathNote path(gathers_before);
  GNN_CHECK(is_floating(node.dtype), "propagate", "needs a floating message, got {}",
            to_string(node.dtype));
  if (node.weight.defined() && !aggr().is_linear()) node = node.stored();
  std::vector<Tensor> results;
  for (const Aggregation::Part& part : aggr().parts()) {
    results.push_back(reduced(node, edges, part, autocast_type(node.dtype)));
  }
  path.finish(node, aggr());
  if (results.size() == 1) return results.front();
  return node.shape.empty() ? stack(results, -1) : cat(results, -1);
}

Tensor MessagePassing::stored(const EdgeIndex& edges, const Message& message) {
  const Tensor values = node_of(message).over("edge_update", edges).wrapped();
  return values.expand(with_rows(values.shape(), edges.num_edges()));
}

}  // namespace gnn
