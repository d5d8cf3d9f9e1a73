#include "data/src/loaders/sampler.h"

#include <gnn/ops/factories.h>

#include <numeric>

#include "data/internal/fields.h"
#include "data/src/loaders/sampled_edges.h"
#include "data/src/loaders/sampler_kernel.h"
#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/index_kernel.h"
#include "gnn/internal/ops/copy.h"
#include "sparse/internal/pattern.h"

namespace gnn::detail {
namespace {

constexpr int64_t kLevelFields = sizeof(Level) / sizeof(int64_t);
constexpr int64_t kNodesField = offsetof(Level, nodes) / sizeof(int64_t);
constexpr int64_t kEdgesField = offsetof(Level, edges) / sizeof(int64_t);

}  // namespace

void Sampler::prepare(const char* op, const Data& data, const std::vector<int64_t>& fanouts) {
  GNN_CHECK(data.edge_index.defined(), op, "the graph has no edge_index");
  require_consistent(op, data);
  require_node_indices(op, data);
  const int64_t labels = count_labels(data);
  GNN_CHECK(labels == 0 || (labels == data.num_nodes() && (!data.y.defined() || data.y.dim() > 0)),
            op, "y and the masks need a row for each of the {} nodes, and have {}",
            data.num_nodes(), labels);
  GNN_CHECK(!fanouts.empty(), op, "num_neighbors needs a count for each hop, such as {{10, 10}}");
  for (const int64_t fanout : fanouts) {
    GNN_CHECK(fanout >= -1 && fanout <= kMaxIndex, op,
              "{} neighbours cannot be drawn; give a count below 2^31, or -1 for all", fanout);
  }
  sorted_columns(data.edge_index.adjacency());
}

Sampler::Sampler(const char* op, const Data& data, std::vector<int64_t> fanouts, bool replace)
    : op_(op),
      data_(data),
      fanouts_(std::move(fanouts)),
      replace_(replace),
      device_(data.edge_index.device()),
      table_(full({data.num_nodes()}, kUnseen, DType::Int32, device_)),
      levels_(empty({std::ssize(fanouts_) + 1, kLevelFields}, DType::Int64, device_)) {}

int64_t Sampler::room_for(const Tensor& count, int64_t bound) const {
  // Past this, a wait costs less than the memory and the idle threads of a loose bound.
  constexpr int64_t kMaxUnread = int64_t{1} << 22;
  return device_.is_cuda() && bound <= kMaxUnread ? bound : count.item<int64_t>();
}

void Sampler::require_numbers_for(int64_t places) const {
  GNN_CHECK(most_numbered_ + places < kUnseen, op_,
            "a batch is past the limit of 2^31 - 1 nodes and edges; draw fewer neighbours");
}

Sampler::Lists Sampler::number(const Tensor& nodes, const Tensor& count, size_t level) {
  const int64_t room = nodes.numel();
  Lists lists{.nodes = empty({room}, DType::Int32, device_),
              .sources = empty({room}, DType::Int32, device_)};
  const Tensor ranks = device_.is_cuda() ? empty({room}, DType::Int64, device_) : Tensor();
  auto* levels = address<Level>(levels_);
  run(device_, NumberNodesKernel{.device = device_,
                                 .nodes = address<int32_t>(nodes),
                                 .count = address<int64_t>(count),
                                 .room = room,
                                 .before = level > 0 ? levels + level - 1 : nullptr,
                                 .table = address<int32_t>(table_),
                                 .numbers = address<int32_t>(lists.sources),
                                 .new_nodes = address<int32_t>(lists.nodes),
                                 .level = levels + level,
                                 .ranks = address<int64_t>(ranks)});
  return lists;
}

SampledBatch Sampler::around_nodes(const Tensor& seeds, uint64_t random_seed) {
  most_numbered_ = 0;
  require_numbers_for(seeds.numel());
  const Tensor given = contiguous(seeds, DType::Int64);
  const Tensor nodes = empty(seeds.shape(), DType::Int32, device_);
  run(device_, NumberSeedsKernel{address<int64_t>(given), given.numel(), address<int32_t>(table_),
                                 address<int32_t>(nodes), address<Level>(levels_)});
  return expand(nodes, random_seed);
}

SampledBatch Sampler::around_links(const Tensor& ends, uint64_t random_seed) {
  most_numbered_ = 0;
  require_numbers_for(ends.numel());
  const Lists seeds = number(contiguous(ends, DType::Int32).reshape({ends.numel()}), {}, 0);
  SampledBatch batch = expand(seeds.nodes, random_seed);
  batch.edge_label_index = seeds.sources.to(DType::Int64).reshape(ends.shape());
  return batch;
}

Sampler::Lists Sampler::sample_hop(const Tensor& frontier, size_t hop, uint64_t random_seed) {
  const SparsePattern& graph = data_.edge_index.adjacency();
  const Groups& incoming = *row_groups(graph);
  const int64_t fanout = fanouts_[hop];
  // Only seeds can repeat.
  const int64_t most_nodes = hop == 0 ? frontier.numel() : std::min(frontier.numel(), graph.rows());
  const int64_t node_room = room_for(levels_[hop][kNodesField], most_nodes);
  most_numbered_ += node_room;
  const Hop from{address<int32_t>(incoming.offsets()),
                 address<int32_t>(frontier),
                 address<Level>(levels_) + hop,
                 node_room,
                 fanout,
                 replace_};
  const Tensor starts = empty({node_room + 1}, DType::Int64, device_);
  run(device_, CountNeighborsKernel{from, address<int64_t>(starts)});
  run(device_,
      ScanKernel{device_, address<int64_t>(starts), starts.numel(), address<int64_t>(starts)});

  const Tensor count = starts[-1];
  const int64_t room = room_for(count, fanout < 0 ? INT64_MAX : node_room * fanout);
  require_numbers_for(room);
  const auto list = [&] { return empty({room}, DType::Int32, device_); };
  const Tensor edges = list(), targets = list(), reached = list();
  run(device_, PickNeighborsKernel{from, RandomKey{random_seed, hop}, address<int64_t>(starts),
                                   address<int32_t>(edges), address<int32_t>(targets)});
  run(device_, FollowEdgesKernel{address<int32_t>(sorted_columns(graph)),
                                 address<int32_t>(incoming.order()), address<int64_t>(count), room,
                                 address<int32_t>(edges), address<int32_t>(reached)});
  const Lists numbered = number(reached, count, hop + 1);
  return {numbered.nodes, edges, numbered.sources, targets};
}

SampledBatch Sampler::expand(const Tensor& seeds, uint64_t random_seed) {
  std::vector<Lists> lists = {{seeds}};
  for (size_t hop = 0; hop < fanouts_.size(); ++hop) {
    lists.push_back(sample_hop(lists.back().nodes, hop, random_seed));
  }
  return collect(lists);
}

SampledBatch Sampler::collect(const std::vector<Lists>& lists) {
  const std::vector<int64_t> levels = levels_.to_vector<int64_t>();
  SampledHops hops{.fanouts = fanouts_};
  for (size_t i = 0; i < lists.size(); ++i) {
    hops.nodes.push_back(levels[i * kLevelFields + kNodesField]);
    if (i > 0) hops.edges.push_back(levels[i * kLevelFields + kEdgesField]);
  }
  const auto joined = [&](const std::vector<int64_t>& counts) {
    return empty({std::reduce(counts.begin(), counts.end())}, DType::Int64, device_);
  };
  const Tensor n_id = joined(hops.nodes), e_id = joined(hops.edges);
  const Tensor sources = joined(hops.edges), targets = joined(hops.edges);
  GNN_CHECK(e_id.numel() <= kMaxIndex, op_,
            "a batch is past the limit of 2^31 - 1 edges; draw fewer neighbours");
  const auto part = [](const Tensor& from, const Tensor& to, int64_t first) {
    return CollectLevelKernel::List{address<int32_t>(from), address<int64_t>(to) + first};
  };
  int64_t first_node = 0, first_edge = 0;
  for (size_t i = 0; i < lists.size(); ++i) {
    const int64_t edge_count = i > 0 ? hops.edges[i - 1] : 0;
    run(device_, CollectLevelKernel{.node_count = hops.nodes[i],
                                    .edge_count = edge_count,
                                    .nodes = part(lists[i].nodes, n_id, first_node),
                                    .edges = part(lists[i].edges, e_id, first_edge),
                                    .sources = part(lists[i].sources, sources, first_edge),
                                    .targets = part(lists[i].targets, targets, first_edge),
                                    .table = address<int32_t>(table_)});
    first_node += hops.nodes[i];
    first_edge += edge_count;
  }

  SampledBatch batch{take_fields(data_, {n_id, e_id, n_id}), hops.nodes[0], n_id, e_id};
  batch.edge_index = sampled_edges(sources, targets, hops);
  batch.num_sampled_nodes = hops.nodes;
  batch.num_sampled_edges = hops.edges;
  return batch;
}

}  // namespace gnn::detail
