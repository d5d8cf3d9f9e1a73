#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>
#include <gnn/core/require.h>
#include <gnn/layers/relation_rows.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/sparse/relations.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/copy.h"
#include "layers/src/message/edge_watch.h"
#include "layers/src/message/path.h"
#include "layers/src/relations/relation_kernel.h"
#include "sparse/internal/pattern.h"
#include "sparse/internal/spmm.h"

namespace gnn {
namespace {

using namespace detail;

struct TypedEdges {
  EdgeIndex edges;
  Saved edge_type;
  int64_t relations;
  /// fp32 and read-only: a factor for each edge. Undefined if all are 1.
  Tensor factors;

  TypedEdges reversed() const { return {edges.reversed(), edge_type, relations, factors}; }
  RelationGroups groups() const { return group_by_relation(edges, edge_type.get(), relations); }
};

/// Each task has a block of nodes to itself, so that no two threads add to one row.
struct NodeBlocks {
  int64_t block;
  std::vector<std::vector<GroupRun>> tasks;
};

NodeBlocks cut_into_blocks(const RelationGroups& groups, int64_t nodes) {
  // A block's rows stay in L2, unless its relations would then have too few groups for a product.
  constexpr int64_t kCachedNodes = 1024, kWantedRun = 64;
  const int64_t relations = std::ssize(groups.ptr) - 1;
  const int64_t wanted = nodes * kWantedRun / std::max<int64_t>(1, groups.ptr.back() / relations);
  NodeBlocks made{
      std::max(std::min(kCachedNodes, ceil_div(nodes, 16)), std::min(wanted, ceil_div(nodes, 8))),
      {}};
  made.tasks.resize(ceil_div(nodes, made.block));
  const int64_t* targets = address<int64_t>(groups.target);
  for (int64_t r = 0; r < relations; ++r) {
    for (int64_t begin = groups.ptr[r]; begin < groups.ptr[r + 1];) {
      const int64_t task = targets[begin] / made.block;
      const int64_t end =
          std::lower_bound(targets + begin, targets + groups.ptr[r + 1], (task + 1) * made.block) -
          targets;
      made.tasks[task].push_back({r, begin, end});
      begin = end;
    }
  }
  return made;
}

/// `x` is contiguous. The factors stay alive with `graph`.
GroupSums sums_over(const TypedEdges& graph, const RelationGroups& groups, const Tensor& x) {
  const SparsePattern& pattern = groups.edge_index.adjacency();
  const GroupsPtr& rows = row_groups(pattern);
  Tensor factors = graph.factors;
  if (factors.defined() && rows->order().defined()) {
    factors = *derived_from<Tensor>(graph.factors, fmt::format("by group {}", rows->id()),
                                    [&] { return take_rows(graph.factors, rows->order()); });
  }
  return {address<int32_t>(rows->offsets()),
          address<int32_t>(sorted_columns(pattern)),
          address<float>(factors),
          address(x),
          x.dtype(),
          x.size(1)};
}

template <class Kernel>
void run_on_groups(const Kernel& kernel) {
  require_eager("computing on the CPU");
  if (active_profiler == nullptr) return kernel.run_cpu();
  const auto products = static_cast<double>(kernel.ptr.back() * kernel.sums.width * kernel.width);
  run_profiled({}, {.named_after = &typeid(Kernel), .flops = 2 * products},
               [&] { kernel.run_cpu(); });
}

Tensor fused_product(const TypedEdges& graph, const Tensor& x, const Tensor& weights);

// The two ops are each other's gradients, and so have derivatives of any order.
Tensor fused_outer(const TypedEdges& graph, const Tensor& x, const Tensor& y) {
  const RelationGroups groups = graph.groups();
  const Tensor left = contiguous(x), right = contiguous(y);
  const Tensor out = empty({graph.relations, x.size(1), y.size(1)});
  run_on_groups(RelationOuterKernel{sums_over(graph, groups, left), address<int64_t>(groups.target),
                                    groups.ptr, address(right), y.dtype(), y.size(1),
                                    address<float>(out)});
  const auto of_x = [graph, y = Saved(y)](const Tensor& grad) {
    return fused_product(graph.reversed(), y.get(), grad.transpose(1, 2));
  };
  const auto of_y = [graph, x = Saved(x)](const Tensor& grad) {
    return fused_product(graph, x.get(), grad);
  };
  return record("relation_outer", out, {{x, of_x}, {y, of_y}});
}

Tensor fused_product(const TypedEdges& graph, const Tensor& x, const Tensor& weights) {
  const RelationGroups groups = graph.groups();
  const int64_t nodes = graph.edges.num_targets();
  const auto& blocks = derived_from<NodeBlocks>(groups.edge_index.adjacency(), "node blocks",
                                                [&] { return cut_into_blocks(groups, nodes); });
  const Tensor rows = contiguous(x), matrices = contiguous(weights, DType::Float32);
  const Tensor out = empty({nodes, weights.size(2)});
  run_on_groups(RelationMatmulKernel{
      sums_over(graph, groups, rows), address<int64_t>(groups.target), blocks.tasks, blocks.block,
      nodes, groups.ptr, address<float>(matrices), weights.size(2), address<float>(out)});
  const auto of_weights = [graph, x = Saved(x)](const Tensor& grad) {
    return fused_outer(graph, x.get(), grad);
  };
  const auto of_x = [graph, weights = Saved(weights)](const Tensor& grad) {
    return fused_product(graph.reversed(), grad, weights.get().transpose(1, 2));
  };
  return record("relation_matmul", out.to(x.dtype()), {{weights, of_weights}, {x, of_x}});
}

Tensor shares_of_mean(const RelationGroups& groups) {
  const SparsePattern& pattern = groups.edge_index.adjacency();
  return derived_from<Tensor>(pattern, "shares of groups", [&] {
    return freeze(take_rows(1 / row_groups(pattern)->divisors(), pattern.row_indices()));
  });
}

}  // namespace

Tensor relation_matmul(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_type,
                       const Tensor& weights, Reduce reduce) {
  constexpr std::string_view kOp = "relation_matmul";
  require(x.defined() && weights.defined() && x.is_floating() && x.dim() == 2 &&
              weights.dim() == 3 && weights.numel() > 0 && x.size(0) == edges.num_sources() &&
              x.size(1) == weights.size(1),
          kOp, "needs floating x [{}, in] and weights [relations, in, out], got {} and {}",
          edges.num_sources(), x, weights);
  require(x.device() == edges.device() && weights.device() == edges.device(), kOp,
          "the edges are on {}, but the others are {} and {}", edges.device(), x, weights);
  require(autocast_type(x.dtype()) == autocast_type(weights.dtype()), kOp,
          "{} and {} differ in type; cast one with to(dtype), or turn autocast on", x, weights);
  require(reduce == Reduce::Sum || reduce == Reduce::Mean, kOp, "reduces by a sum or a mean");
  require(edge_type.defined(), kOp, "needs a type for each edge");

  // A larger matrix would not stay in L2, and its product is bound by arithmetic anyway.
  constexpr int64_t kCachedWeights = 1 << 16;
  PathNote path;
  path.start();
  const Tensor input = autocast_input(x);
  const int64_t relations = weights.size(0);
  Tensor out;
  if (fusion_enabled() && !are_edges_watched() && !x.device().is_cuda() &&
      x.dtype() != DType::Float64 && edges.num_edges() > 0 &&
      weights.size(1) * weights.size(2) <= kCachedWeights) {
    TypedEdges graph{edges, Saved(edge_type), relations, {}};
    if (reduce == Reduce::Mean) graph.factors = shares_of_mean(graph.groups());
    out = fused_product(graph, input, autocast_input(weights));
  } else {
    const RelationRows rows(edges, edge_type, relations);
    out = rows.to_nodes(rows.matmul(
        spmm(rows.edge_index().adjacency(), mask_factors(edges), input, reduce), weights));
  }
  path.finish(fmt::format("grouped: source * the weight of {} relations, {}", relations,
                          to_string(Aggregation(reduce))));
  return out;
}

}  // namespace gnn
