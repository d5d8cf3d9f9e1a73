#include "data/src/loaders/sampler.h"

#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>

#include <numeric>

#include "data/src/loaders/sampler_kernel.h"
#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/indexing/index_kernel.h"
#include "gnn/internal/ops/copy.h"

namespace gnn::detail {
namespace {

/// A Level and a Span are each two int64.
constexpr int64_t kSizeFields = 2;
constexpr int64_t kNodesField = offsetof(Level, nodes) / sizeof(int64_t);
static_assert(sizeof(Level) == kSizeFields * sizeof(int64_t) && sizeof(Span) == sizeof(Level));

}  // namespace

Sampler::Sampler(std::shared_ptr<const SamplingPlan> plan)
    : plan_(std::move(plan)),
      device_(plan_->device),
      sizes_(empty({span_at(plan_->hops, 0), kSizeFields}, DType::Int64, device_)) {
  for (const int64_t nodes : plan_->num_nodes)
    tables_.push_back(plan_->disjoint ? Tensor() : full({nodes}, kUnseen, DType::Int32, device_));
}

int64_t Sampler::level_at(size_t level, size_t type) const {
  return static_cast<int64_t>(level * plan_->num_nodes.size() + type);
}

int64_t Sampler::span_at(size_t hop, size_t relation) const {
  return level_at(plan_->hops + 1, 0) +
         static_cast<int64_t>(hop * plan_->relations.size() + relation);
}

int64_t Sampler::room_for(const Tensor& count, int64_t bound) const {
  // Past this, a wait costs less than the memory and the idle threads of a loose bound.
  constexpr int64_t kMaxUnread = int64_t{1} << 22;
  const bool is_spared = device_.is_cuda() && !plan_->disjoint && bound <= kMaxUnread;
  return is_spared || bound == 0 ? bound : count.item<int64_t>();
}

void Sampler::require_numbers_for(int64_t places) const {
  GNN_CHECK(most_numbered_ + places < kUnseen, plan_->op,
            "a batch is past the limit of 2^31 - 1 nodes and edges; draw fewer neighbours");
}

Sampler::Lists Sampler::number_in(const Tensor& table, size_t level, size_t type,
                                  const Tensor& nodes, const Tensor& count) {
  const int64_t room = nodes.numel();
  Lists lists{.nodes = empty({room}, DType::Int32, device_),
              .sources = empty({room}, DType::Int32, device_)};
  const Tensor ranks = device_.is_cuda() ? empty({room}, DType::Int64, device_) : Tensor();
  auto* levels = address<Level>(sizes_);
  run(device_, NumberNodesKernel{.device = device_,
                                 .nodes = address<int32_t>(nodes),
                                 .count = address<int64_t>(count),
                                 .room = room,
                                 .before = level > 0 ? levels + level_at(level - 1, type) : nullptr,
                                 .table = address<int32_t>(table),
                                 .numbers = address<int32_t>(lists.sources),
                                 .new_nodes = address<int32_t>(lists.nodes),
                                 .level = levels + level_at(level, type),
                                 .ranks = address<int64_t>(ranks)});
  return lists;
}

Sampler::Lists Sampler::number(size_t level, size_t type, const Tensor& nodes, const Tensor& count,
                               const Tensor& groups) {
  if (!plan_->disjoint || nodes.numel() == 0)
    return number_in(tables_[type], level, type, nodes, count);
  // The rank of a key among all so far stands in for the node, in a table of just that size.
  const int64_t width = plan_->num_nodes[type], known = keys_[type].numel();
  const Unique keys = unique(cat({keys_[type], groups.to(DType::Int64) * width + nodes}));
  const Tensor table = full(keys.values.shape(), kUnseen, DType::Int32, device_);
  run(device_, NumberSeedsKernel{address<int64_t>(keys.inverse), known, address<int32_t>(table)});
  const Tensor ranks = keys.inverse.slice(0, known, keys.inverse.numel()).to(DType::Int32);
  Lists lists = number_in(table, level, type, ranks, {});
  const Tensor added = take_rows(keys.values, lists.nodes.slice(0, 0, keys.values.numel() - known));
  keys_[type] = cat({keys_[type], added});
  lists.nodes = remainder(added, width).to(DType::Int32);
  lists.groups = floor_divide(added, width).to(DType::Int32);
  return lists;
}

void Sampler::start(const Tensor& links, const Tensor& times, uint64_t random_seed) {
  const size_t types = plan_->num_nodes.size();
  levels_.assign(1, std::vector<Lists>(types));
  if (plan_->disjoint) keys_.assign(types, empty({0}, DType::Int64, device_));
  links_ = links;
  times_ = times.defined() ? contiguous(times, plan_->time_dtype) : times;
  random_seed_ = random_seed;
  most_numbered_ = 0;
}

Sample Sampler::around_nodes(size_t type, const Tensor& seeds, const Tensor& times,
                             uint64_t random_seed) {
  start({}, times, random_seed);
  require_numbers_for(seeds.numel());
  if (plan_->disjoint) {
    levels_[0][type] =
        number(0, type, contiguous(seeds, DType::Int32), {}, arange(seeds.numel(), device_));
    return expand();
  }
  const Tensor given = contiguous(seeds, DType::Int64);
  const Tensor& nodes = levels_[0][type].nodes = empty(seeds.shape(), DType::Int32, device_);
  run(device_,
      NumberSeedsKernel{address<int64_t>(given), given.numel(), address<int32_t>(tables_[type]),
                        address<int32_t>(nodes), address<Level>(sizes_) + level_at(0, type)});
  return expand();
}

Sample Sampler::around_links(size_t relation, const Tensor& ends, const Tensor& times,
                             uint64_t random_seed) {
  start(contiguous(ends, DType::Int32), times, random_seed);
  require_numbers_for(ends.numel());
  const auto number_ends = [&](size_t type, const Tensor& nodes) {
    const Tensor groups =
        plan_->disjoint ? remainder(arange(nodes.numel(), device_), ends.size(1)) : Tensor();
    return (levels_[0][type] = number(0, type, nodes, {}, groups)).sources;
  };
  const size_t source = plan_->relations[relation].source,
               target = plan_->relations[relation].target;
  const Tensor numbers =
      source == target ? number_ends(source, links_.reshape({ends.numel()}))
                       : cat({number_ends(source, links_[0]), number_ends(target, links_[1])});
  Sample sample = expand();
  sample.link_ends = numbers.to(DType::Int64).reshape(ends.shape());
  return sample;
}

Hop Sampler::hop_along(size_t hop, size_t relation, int64_t room) const {
  const SamplingPlan::Relation& edges = plan_->relations[relation];
  const Lists& frontier = levels_[hop][edges.target];
  const auto* link_sources = address<int32_t>(links_);
  return {.offsets = address<int32_t>(edges.offsets),
          .columns = address<int32_t>(edges.columns),
          .frontier = address<int32_t>(frontier.nodes),
          .level = address<Level>(sizes_) + level_at(hop, edges.target),
          .room = room,
          .fanout = edges.fanouts[hop],
          .replace = plan_->replace,
          .takes_last = plan_->takes_last && edges.times.defined(),
          .groups = address<int32_t>(frontier.groups),
          .times = {address(edges.times), address(times_), is_floating(plan_->time_dtype)},
          .own_link = {link_sources, links_.defined() ? link_sources + links_.size(1) : nullptr,
                       edges.holds_link, edges.holds_reverse, address<int32_t>(edges.by_source)}};
}

Sampler::Lists Sampler::sample_hop(size_t hop, size_t type, const std::vector<int64_t>& rooms) {
  // The relations share one scan and one list of edges, so that their sources are numbered
  // together.
  struct Part {
    size_t relation;
    Hop from;
    int64_t first_start, most_edges;
  };
  constexpr int64_t kUnbounded = int64_t{1} << 40;
  std::vector<Part> parts;
  int64_t starts_needed = 0, most_edges = 0;
  for (size_t r = 0; r < plan_->relations.size(); ++r) {
    const SamplingPlan::Relation& edges = plan_->relations[r];
    const int64_t room = rooms[edges.target], fanout = edges.fanouts[hop];
    if (edges.source != type) continue;
    const int64_t most = fanout < 0 && room > 0 ? kUnbounded : std::min(room * fanout, kUnbounded);
    parts.push_back({r, hop_along(hop, r, room), starts_needed, most});
    starts_needed += room + 1;
    most_edges += most;
  }
  if (parts.empty()) return number(hop + 1, type, empty({0}, DType::Int32, device_), {}, {});

  const Tensor all_starts = empty({starts_needed}, DType::Int64, device_);
  auto* starts = address<int64_t>(all_starts);
  for (const Part& part : parts)
    run(device_, CountNeighborsKernel{part.from, starts + part.first_start});
  run(device_, ScanKernel{device_, starts, starts_needed, starts});

  const Tensor count = all_starts[-1];
  const int64_t room = room_for(count, most_edges);
  require_numbers_for(room);
  const auto list = [&] { return empty({room}, DType::Int32, device_); };
  const Tensor edges = list(), targets = list(), reached = list();
  const Tensor groups = plan_->disjoint ? list() : Tensor();
  for (const Part& part : parts) {
    const int64_t* own = starts + part.first_start;
    run(device_, PickNeighborsKernel{part.from, RandomKey{random_seed_, part.relation << 32 | hop},
                                     own, address<int32_t>(edges), address<int32_t>(targets),
                                     address<int32_t>(groups)});
    run(device_, FollowEdgesKernel{part.from.columns,
                                   address<int32_t>(plan_->relations[part.relation].order), own,
                                   own + part.from.room, std::min(room, part.most_edges),
                                   address<int32_t>(edges), address<int32_t>(reached),
                                   address<Span>(sizes_) + span_at(hop, part.relation)});
  }
  Lists lists = number(hop + 1, type, reached, count, groups);
  lists.targets = targets;
  lists.edges = edges;
  return lists;
}

Sample Sampler::expand() {
  const size_t types = plan_->num_nodes.size();
  for (size_t type = 0; type < types; ++type) {
    if (!levels_[0][type].nodes.defined())
      levels_[0][type] = number(0, type, empty({0}, DType::Int32, device_), {}, {});
  }
  for (size_t hop = 0; hop < plan_->hops; ++hop) {
    std::vector<int64_t> rooms;
    for (size_t type = 0; type < types; ++type) {
      const int64_t listed = levels_[hop][type].nodes.numel();
      // Only seeds can repeat.
      const int64_t most = hop == 0 ? listed : std::min(listed, plan_->num_nodes[type]);
      rooms.push_back(plan_->disjoint ? listed
                                      : room_for(sizes_[level_at(hop, type)][kNodesField], most));
      most_numbered_ += rooms.back();
    }
    std::vector<Lists> reached;
    reached.reserve(types);
    for (size_t type = 0; type < types; ++type) reached.push_back(sample_hop(hop, type, rooms));
    levels_.push_back(std::move(reached));
  }
  Sample sample = collect();
  levels_.clear();
  return sample;
}

Sample Sampler::collect() {
  const std::vector<int64_t> sizes = sizes_.to_vector<int64_t>();
  const auto joined = [&](const std::vector<int64_t>& counts) {
    const int64_t total = std::reduce(counts.begin(), counts.end());
    GNN_CHECK(total <= kMaxIndex, plan_->op,
              "a batch is past the limit of 2^31 - 1 edges; draw fewer neighbours");
    return empty({total}, DType::Int64, device_);
  };
  const auto part = [](const Tensor& from, int64_t first_read, const Tensor& to, int64_t first) {
    return CollectLevelKernel::List{address<int32_t>(from) + first_read,
                                    address<int64_t>(to) + first};
  };
  // A launch takes one list of nodes and one of edges, whichever they are.
  std::vector<CollectLevelKernel> launches;
  Sample sample;
  for (size_t type = 0; type < plan_->num_nodes.size(); ++type) {
    Sample::Nodes& nodes = sample.nodes.emplace_back();
    for (size_t level = 0; level < levels_.size(); ++level)
      nodes.counts.push_back(sizes[level_at(level, type) * kSizeFields + kNodesField]);
    nodes.n_id = joined(nodes.counts);
    if (plan_->disjoint) nodes.batch = floor_divide(keys_[type], plan_->num_nodes[type]);
    int64_t first = 0;
    for (size_t level = 0; level < levels_.size(); first += nodes.counts[level++]) {
      if (nodes.counts[level] == 0) continue;
      launches.push_back({.node_count = nodes.counts[level],
                          .nodes = part(levels_[level][type].nodes, 0, nodes.n_id, first),
                          .table = address<int32_t>(tables_[type])});
    }
  }
  size_t next = 0;
  for (size_t r = 0; r < plan_->relations.size(); ++r) {
    Sample::Edges& edges = sample.relations.emplace_back();
    edges.fanouts = plan_->relations[r].fanouts;
    const auto span = [&](size_t hop) { return &sizes[span_at(hop, r) * kSizeFields]; };
    for (size_t hop = 0; hop < plan_->hops; ++hop)
      edges.counts.push_back(span(hop)[1] - span(hop)[0]);
    for (Tensor* list : {&edges.e_id, &edges.sources, &edges.targets}) *list = joined(edges.counts);
    int64_t first = 0;
    for (size_t hop = 0; hop < plan_->hops; first += edges.counts[hop++]) {
      if (edges.counts[hop] == 0) continue;
      if (next == launches.size()) launches.emplace_back();
      CollectLevelKernel& launch = launches[next++];
      const Lists& lists = levels_[hop + 1][plan_->relations[r].source];
      launch.edge_count = edges.counts[hop];
      launch.edges = part(lists.edges, span(hop)[0], edges.e_id, first);
      launch.sources = part(lists.sources, span(hop)[0], edges.sources, first);
      launch.targets = part(lists.targets, span(hop)[0], edges.targets, first);
    }
  }
  for (const CollectLevelKernel& launch : launches) run(device_, launch);
  return sample;
}

}  // namespace gnn::detail
