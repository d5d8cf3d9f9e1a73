#include "sparse/internal/divided_graph.h"

#include <gnn/indexing/gather.h>
#include <gnn/ops/join.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ranks/ranks.h>

#include <numeric>

#include "sparse/internal/edge_values.h"
#include "sparse/src/partition/edge_ends.h"

namespace gnn::detail {
namespace {

int64_t before_own_rank(const std::vector<int64_t>& counts) {
  return std::reduce(counts.begin(), counts.begin() + rank());
}

Tensor index_on(Device device, const std::vector<int64_t>& values) {
  return freeze(tensor(values).to(device));
}

SparsePattern pattern_of(DividedGraph divided) {
  const auto graph = std::make_shared<const DividedGraph>(std::move(divided));
  const auto ends = [&](bool sources) {
    return freeze(make_index_part(graph->edges, graph->inner.device(),
                                  std::make_shared<EdgeEnds>(graph, sources)));
  };
  const int64_t nodes = graph->nodes().total();
  return PatternSide::from_frozen(ends(false), ends(true), nodes, nodes,
                                  [](int) { return IndexFacts(); });
}

/// The nodes that are marked, in order, and each one's position among them.
struct MarkedNodes {
  std::vector<int64_t> nodes, positions;

  explicit MarkedNodes(const std::vector<bool>& marks) : positions(marks.size()) {
    for (size_t node = 0; node < marks.size(); ++node) {
      positions[node] = std::ssize(nodes);
      if (marks[node]) nodes.push_back(static_cast<int64_t>(node));
    }
  }
};

/// The edges of inner nodes and then the others, each by target and then as in the whole graph.
std::vector<int32_t> inner_edges_first(const LocalEdges& edges, std::span<const int64_t> keys,
                                       const std::vector<bool>& is_on_boundary) {
  const auto own = std::ssize(is_on_boundary);
  const auto group_of = [&](size_t edge) {
    return edges.targets[edge] + (is_on_boundary[edges.targets[edge]] ? own : 0);
  };
  std::vector<int32_t> next(2 * own), order(keys.size());
  for (size_t edge = 0; edge < keys.size(); ++edge) ++next[group_of(edge)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
  for (size_t edge = 0; edge < keys.size(); ++edge)
    order[next[group_of(edge)]++] = static_cast<int32_t>(edge);
  for (int32_t first = 0; const int32_t end : next) {
    std::sort(order.begin() + std::exchange(first, end), order.begin() + end,
              [&](int32_t a, int32_t b) { return keys[a] < keys[b]; });
  }
  return order;
}

/// The halo, with the rank's own `borrowed` nodes in its place among the ranks.
RowRoute route_of_senders(const Halo& halo, const std::vector<int64_t>& borrowed, Device device) {
  std::vector<int64_t> sent = halo.sent;
  sent.insert(sent.begin() + before_own_rank(halo.send_counts), borrowed.begin(), borrowed.end());
  RowRoute route{index_on(device, sent), halo.send_counts, halo.receive_counts};
  route.send_counts[rank()] = route.receive_counts[rank()] = std::ssize(borrowed);
  return route;
}

}  // namespace

DividedEdges divide_edges(std::shared_ptr<const Halo> halo, const LocalEdges& edges,
                          std::span<const int64_t> keys, Device device, bool from_user) {
  const int64_t own = halo->nodes->count();
  GNN_CHECK(std::ssize(keys) <= kMaxIndex && own + std::ssize(halo->ids) <= kMaxIndex,
            "PartitionedGraph", "rank {} has over 2^31 - 1 nodes or edges; use more ranks", rank());
  std::vector<bool> is_on_boundary(own), is_borrowed(own);
  for (size_t edge = 0; edge < keys.size(); ++edge) {
    if (edges.sources[edge] >= own) is_on_boundary[edges.targets[edge]] = true;
  }
  for (size_t edge = 0; edge < keys.size(); ++edge) {
    if (edges.sources[edge] < own && is_on_boundary[edges.targets[edge]])
      is_borrowed[edges.sources[edge]] = true;
  }
  const MarkedNodes receivers(is_on_boundary), borrowed(is_borrowed);
  const int64_t before = before_own_rank(halo->receive_counts);
  const auto fetched_row = [&](int64_t source) {
    if (source < own) return before + borrowed.positions[source];
    return source - own + (source - own < before ? 0 : std::ssize(borrowed.nodes));
  };

  std::vector<int32_t> order = inner_edges_first(edges, keys, is_on_boundary);
  LocalEdges inner, boundary;
  std::vector<int64_t> ordered_keys;
  ordered_keys.reserve(keys.size());
  for (const int32_t edge : order) {
    const int64_t source = edges.sources[edge], target = edges.targets[edge];
    const bool is_inner = !is_on_boundary[target];
    (is_inner ? inner : boundary).sources.push_back(is_inner ? source : fetched_row(source));
    (is_inner ? inner : boundary)
        .targets.push_back(is_inner ? target : receivers.positions[target]);
    ordered_keys.push_back(keys[edge]);
  }
  const auto graph_of = [&](const LocalEdges& some, int64_t sources, int64_t targets) {
    return edges_between(index_on(device, some.sources), index_on(device, some.targets), sources,
                         targets);
  };
  const Tensor ids = freeze(tensor(ordered_keys));
  DividedGraph graph{
      .halo = nullptr,
      .edges = from_user ? RowSet::of_places("PartitionedGraph", "the edge_ids", ids)
                         : std::make_shared<const RowSet>(ids),
      .inner = graph_of(inner, own, own),
      .boundary = graph_of(boundary, std::ssize(halo->ids) + std::ssize(borrowed.nodes),
                           std::ssize(receivers.nodes)),
      .senders = route_of_senders(*halo, borrowed.nodes, device),
      .receivers = {index_on(device, receivers.nodes)}};
  graph.halo = std::move(halo);
  return {EdgeIndex(pattern_of(std::move(graph))), std::move(order)};
}

const DividedGraph& DividedGraph::of(std::string_view op, const Groups& targets) {
  const EdgeEnds* ends = EdgeEnds::of(targets.index());
  if (ends == nullptr) refuse_part(op, targets.index());
  return ends->as_targets();
}

const DividedGraph& DividedGraph::of(std::string_view op, const SparsePattern& pattern) {
  return of(op, *row_groups(pattern));
}

const DividedGraph& DividedGraph::of_either(const SparsePattern& pattern) {
  return *EdgeEnds::of(pattern.row_indices())->graph;
}

LocalEdges DividedGraph::local_edges() const {
  LocalEdges all{inner.source().to_vector<int64_t>(), inner.target().to_vector<int64_t>()};
  const std::vector sent = senders.index.to_vector<int64_t>();
  const auto borrowed = sent.begin() + before_own_rank(senders.send_counts);
  std::vector<int64_t> fetched(halo->ids.size());
  std::iota(fetched.begin(), fetched.end(), nodes().count());
  fetched.insert(fetched.begin() + before_own_rank(senders.receive_counts), borrowed,
                 borrowed + senders.send_counts[rank()]);
  const std::vector picked = receivers.index.to_vector<int64_t>();
  for (const int64_t row : boundary.source().to_vector<int64_t>())
    all.sources.push_back(fetched[row]);
  for (const int64_t row : boundary.target().to_vector<int64_t>())
    all.targets.push_back(picked[row]);
  return all;
}

std::array<Tensor, 2> DividedGraph::halves(std::string_view op, const Tensor& values) const {
  const Tensor own = rows_in(op, values, *edges);
  const auto cut = [&] {
    const std::vector both = split(own, {inner.num_edges(), boundary.num_edges()}, 0);
    return std::array{both[0], both[1]};
  };
  if (!storage_of(own).frozen) return cut();
  // Products keep forms of a graph's own values with the views.
  return *derived_from<std::array<Tensor, 2>>(own, fmt::format("cut at {}", inner.num_edges()),
                                              cut);
}

std::array<Tensor, 2> DividedGraph::edge_ids() const {
  const Tensor& ids = edges->ids(inner.device());
  return {ids.slice(0, 0, inner.num_edges()), ids.slice(0, inner.num_edges(), ids.numel())};
}

Tensor DividedGraph::joined_nodes(Tensor of_inner, const Tensor& of_boundary, bool is_sum) const {
  return make_part(halo->nodes,
                   replace_rows(std::move(of_inner), receivers.index, of_boundary, is_sum));
}

Tensor DividedGraph::joined_edges(const Tensor& of_inner, const Tensor& of_boundary) const {
  return make_part(edges, cat({of_inner, of_boundary}));
}

SparsePattern partitioned_to(const SparsePattern& pattern, Device device) {
  DividedGraph moved = DividedGraph::of_either(pattern);
  moved.inner = moved.inner.to(device);
  moved.boundary = moved.boundary.to(device);
  moved.senders.index = freeze(moved.senders.index.to(device));
  moved.receivers.index = freeze(moved.receivers.index.to(device));
  const SparsePattern forward = pattern_of(std::move(moved));
  return EdgeEnds::of(pattern.row_indices())->are_sources ? forward.t() : forward;
}

Tensor EdgeEnds::gather(const Tensor& x) const {
  RowFetch fetch(rows_in("gather", x, graph->nodes()),
                 are_sources ? graph->senders : graph->receivers);
  const Tensor of_inner = gnn::gather(fetch.own(), in(graph->inner));
  return cat({of_inner, gnn::gather(fetch.finish(), in(graph->boundary))});
}

Tensor EdgeEnds::values() const {
  LocalEdges edges = graph->local_edges();
  std::vector<int64_t>& ends = are_sources ? edges.sources : edges.targets;
  const std::span own = ids_in(graph->nodes().ids());
  for (int64_t& end : ends)
    end = end < std::ssize(own) ? own[end] : graph->halo->ids[end - std::ssize(own)];
  return tensor(ends).to(graph->inner.device());
}

}  // namespace gnn::detail
