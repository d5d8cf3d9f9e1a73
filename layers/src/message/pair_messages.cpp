#include <gnn/core/guards.h>
#include <gnn/layers/pair_messages.h>
#include <gnn/ops/arithmetic.h>

#include "layers/src/message/path.h"
#include "sparse/internal/scatter.h"

namespace gnn {

using namespace detail;

Tensor propagate_pairs(const EdgeIndex& pairs,
                       const std::function<PairMessages(const Edges&)>& messages) {
  constexpr const char* kOp = "propagate_pairs";
  GNN_CHECK(pairs.defined() && pairs.num_sources() == pairs.num_targets(), kOp,
            "needs a graph whose sources and targets are the same nodes");
  PathNote path;
  const auto [to_target, to_source] = messages(Edges(pairs));
  GNN_CHECK(is_floating(to_target.dtype()) && is_floating(to_source.dtype()) &&
                to_target.shape() == to_source.shape(),
            kOp, "needs two floating messages of one shape, got {} {} and {} {}",
            to_string(to_target.dtype()), to_string(to_target.shape()),
            to_string(to_source.dtype()), to_string(to_source.shape()));
  const std::vector nodes = {node_of(to_target).over(kOp, pairs).for_graph(),
                             node_of(to_source).over(kOp, pairs).for_graph()};
  const DType dtype = autocast_type(promote_types(to_target.dtype(), to_source.dtype()));
  const DType wide = accumulator_of(dtype);

  path.start();
  const expr::Domain domain{EntrySet(pairs.adjacency())};
  std::vector<Tensor> sums;
  if (nodes[0].can_grow() && nodes[1].can_grow()) {
    const Shape shape = with_rows(nodes[0].whole_shape(), pairs.num_nodes());
    sums = expr::evaluate(domain, {{Side::Row, nodes[0].value, shape, wide},
                                   {Side::Column, nodes[1].value, shape, wide}});
  } else {
    for (const MessageNode& node : nodes) {
      const Tensor values = node.evaluate(wide);
      sums.push_back(scatter_groups(values.expand(with_rows(values.shape(), pairs.num_edges())),
                                    sums.empty() ? domain.rows : domain.columns, Reduce::Sum));
    }
  }
  if (path.is_read()) path.finish(nodes, "sum at both ends");
  return (sums[0] + sums[1]).to(dtype);
}

}  // namespace gnn
