#include <gnn/indexing/count.h>
#include <gnn/indexing/sort.h>
#include <gnn/models/tgn.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/sparse/assign_rows.h>

namespace gnn::detail {

void EventStore::put(const Events& events) {
  const int64_t count = events.node.numel();
  const Device device = events.node.device();
  if (count == 0) return;
  if (empty() || used_ + count > t_.numel() || device != t_.device() ||
      events.raw_msg.dtype() != raw_msg_.dtype()) {
    // Drops the rows that were replaced. The spare room pays for this pass over all nodes.
    const Events live = empty() ? Events() : get(arange(num_nodes_, device));
    const int64_t room = 2 * ((empty() ? 0 : live.node.numel()) + count) + num_nodes_ / 16;
    ranges_ = zeros({num_nodes_, 2}, DType::Int64, device);
    other_ = gnn::empty({room}, DType::Int64, device);
    t_ = gnn::empty({room}, DType::Int64, device);
    raw_msg_ = gnn::empty({room, events.raw_msg.size(1)}, events.raw_msg.dtype(), device);
    used_ = 0;
    if (live.node.defined()) append(live);
  }
  append(events);
}

void EventStore::append(const Events& events) {
  const auto [sorted, order] = sort(events.node);
  const Unique nodes = unique(sorted);
  assign_rows_(ranges_, nodes.values,
               stack({cumsum(nodes.counts, 0) - nodes.counts + used_, nodes.counts}, 1));
  const int64_t end = used_ + order.numel();
  other_.slice(0, used_, end).copy_(events.other[order]);
  t_.slice(0, used_, end).copy_(events.t[order]);
  raw_msg_.slice(0, used_, end).copy_(events.raw_msg[order]);
  used_ = end;
}

EventStore::Events EventStore::get(const Tensor& nodes) const {
  const Tensor ranges = ranges_[nodes.to(ranges_.device())], counts = ranges.select(1, 1);
  const Tensor position = repeat_interleave(counts);
  const Tensor shifts = ranges.select(1, 0) - (cumsum(counts, 0) - counts);
  const Tensor rows = arange(position.numel(), position.device()) + shifts[position];
  // The model may have moved since they were stored.
  const Device device = nodes.device();
  return {position.to(device), other_[rows].to(device), t_[rows].to(device),
          raw_msg_[rows].to(device)};
}

}  // namespace gnn::detail
