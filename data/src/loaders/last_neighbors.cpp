#include <gnn/data/temporal.h>
#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>
#include <gnn/ops/shift.h>
#include <gnn/sparse/assign_rows.h>
#include <gnn/sparse/to_dense.h>

#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/edge_values.h"

namespace gnn {
namespace {

using namespace detail;

constexpr std::string_view kLastNeighborsOp = "LastNeighborLoader";

Tensor nodes_of_table(const Tensor& nodes, const Tensor& table) {
  require_index(kLastNeighborsOp, nodes);
  require_same_device(kLastNeighborsOp, table, nodes);
  return Groups::of(kLastNeighborsOp, nodes, table.size(0))->index();
}

}  // namespace

Tensor LastNeighbors::positions_of(const Tensor& nodes) const {
  Tensor positions = searchsorted(n_id, nodes);
  GNN_CHECK(all(searchsorted(n_id, nodes, /*right=*/true) > positions).item<bool>(), "positions_of",
            "a node is not in n_id");
  return positions;
}

LastNeighborLoader::LastNeighborLoader(int64_t num_nodes, int64_t size, Device device) {
  GNN_CHECK(num_nodes >= 0 && size >= 1, kLastNeighborsOp,
            "needs a count of nodes and a size of at least 1, got {} and {}", num_nodes, size);
  table_ = full({num_nodes, size, 2}, -1, DType::Int64, device);
}

LastNeighbors LastNeighborLoader::operator()(const Tensor& n_id) const {
  const Tensor nodes = nodes_of_table(n_id, table_);
  const Tensor entries = flatten(take_rows(table_, nodes), 0, 1);
  const Tensor filled = mask_to_index(entries.select(1, 0) >= 0);
  const Tensor found = take_rows(entries, filled);
  const Unique all_nodes = unique(cat({nodes, found.select(1, 1)}));
  const Tensor& local = all_nodes.inverse;
  const int64_t count = all_nodes.values.numel();
  return {all_nodes.values,
          edges_between(local.slice(0, nodes.numel(), local.numel()).clone(),
                        take_rows(local, floor_divide(filled, table_.size(1))), count, count),
          found.select(1, 0).contiguous()};
}

void LastNeighborLoader::insert(const Tensor& src, const Tensor& dst) {
  const Tensor from = nodes_of_table(src, table_), to = nodes_of_table(dst, table_);
  GNN_CHECK(from.numel() == to.numel(), kLastNeighborsOp, "src has {} nodes, and dst has {}",
            from.numel(), to.numel());
  const int64_t size = table_.size(1), count = from.numel();
  if (count == 0) return;
  // Each event twice, once for each of its nodes, and the latest first.
  const auto listed = [](const Tensor& a, const Tensor& b) {
    return flip(flatten(stack({a, b}, 1)), 0);
  };
  const Tensor events = arange(count, table_.device()) + events_;
  const Unique nodes = unique(listed(from, to));
  const Tensor fresh = to_dense_batch(stack({listed(events, events), listed(to, from)}, 1),
                                      nodes.inverse, {.fill_value = -1, .max_num_nodes = size})
                           .x;
  const Tensor both = cat({fresh, take_rows(table_, nodes.values)}, 1);
  const Tensor latest = topk(both.select(2, 0), size, 1).indices;
  assign_rows_(table_, nodes.values,
               gather(both, 1, latest.unsqueeze(2).expand({latest.size(0), size, 2})));
  events_ += count;
}

void LastNeighborLoader::reset_state() {
  table_.fill_(-1);
  events_ = 0;
}

}  // namespace gnn
