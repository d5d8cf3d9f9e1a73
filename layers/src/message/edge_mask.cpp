#include <gnn/indexing/gather.h>
#include <gnn/layers/edge_mask.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/sparse/partitioned_graph.h>
#include <gnn/sparse/scatter.h>

#include <map>
#include <unordered_map>

#include "gnn/internal/base/shapes.h"
#include "layers/src/message/edge_watch.h"
#include "sparse/internal/pattern.h"

namespace gnn {

struct detail::EdgeWatch {
  EdgeIndex edges;
  /// With a 1 after the last edge's. Undefined if attention is recorded.
  Tensor factors = {};
  std::vector<Tensor> attention = {};
  bool was_used = false;
};

using namespace detail;

namespace {

constexpr std::string_view kMaskOp = "edge mask";

thread_local EdgeWatch* edge_watch = nullptr;

std::shared_ptr<EdgeWatch> start_watch(EdgeWatch watch) {
  GNN_CHECK(!is_partitioned(watch.edges), kMaskOp, "takes no graph that is divided among ranks");
  const auto held = std::make_shared<EdgeWatch>(std::move(watch));
  return {held.get(), [held, outer = std::exchange(edge_watch, held.get())](EdgeWatch*) {
            edge_watch = outer;
          }};
}

/// The edges that are no self-loops, on the host.
struct ProperEdges {
  explicit ProperEdges(const EdgeIndex& edges) {
    const auto from = edges.source().to_vector<int64_t>(), to = edges.target().to_vector<int64_t>();
    for (int64_t edge = 0; edge < edges.num_edges(); ++edge) {
      if (from[edge] == to[edge]) continue;
      numbers.push_back(edge);
      sources.push_back(from[edge]);
      targets.push_back(to[edge]);
    }
  }

  std::vector<int64_t> numbers, sources, targets;
};

/// For each of `used`, one of `given` between the same nodes, and each of those only once. It stops
/// at the first that has none.
std::vector<int64_t> matched_by_ends(const ProperEdges& given, const ProperEdges& used) {
  std::multimap<std::pair<int64_t, int64_t>, int64_t> left;
  for (size_t i = 0; i < given.numbers.size(); ++i)
    left.emplace(std::pair(given.sources[i], given.targets[i]), given.numbers[i]);
  std::vector<int64_t> matches;
  for (size_t i = 0; i < used.numbers.size(); ++i) {
    const std::pair ends(used.sources[i], used.targets[i]);
    const auto found = left.lower_bound(ends);
    if (found == left.end() || found->first != ends) break;
    matches.push_back(found->second);
    left.erase(found);
  }
  return matches;
}

/// Whether each number in `rows` always stands beside the same one in `nodes`.
bool stand_for(const Tensor& rows, const Tensor& nodes) {
  const auto of_edge = rows.to_vector<int64_t>(), meant = nodes.to_vector<int64_t>();
  std::unordered_map<int64_t, int64_t> node_of;
  for (size_t edge = 0; edge < of_edge.size(); ++edge) {
    if (node_of.try_emplace(of_edge[edge], meant[edge]).first->second != meant[edge]) return false;
  }
  return true;
}

/// Whether these are the graph's edges in their order, between rows that each belong to one node.
/// Layers with relations have a row for each node and relation.
bool only_splits_nodes(const EdgeIndex& graph, const EdgeIndex& edges) {
  const auto runs = [&](const Tensor& from, const Tensor& to) {
    return stand_for(edges.source(), from) && stand_for(edges.target(), to);
  };
  return edges.num_edges() == graph.num_edges() &&
         (runs(graph.source(), graph.target()) || runs(graph.target(), graph.source()));
}

Tensor find_origins(const EdgeIndex& graph, const EdgeIndex& edges) {
  const auto in_order = [&] { return arange(graph.num_edges(), graph.device()); };
  if (edges.adjacency().is_same(graph.adjacency()) ||
      edges.adjacency().is_same(graph.adjacency().t()))
    return in_order();
  if (edges.num_sources() != graph.num_sources() || edges.num_targets() != graph.num_targets()) {
    GNN_CHECK(only_splits_nodes(graph, edges), kMaskOp,
              "a layer passes messages from {} nodes to {}, and the explained graph has {}",
              edges.num_sources(), edges.num_targets(), graph.num_targets());
    return in_order();
  }
  const ProperEdges given(graph), used(edges);
  // In an undirected graph, only the order tells an edge from its reverse.
  const bool is_in_order = (used.sources == given.sources && used.targets == given.targets) ||
                           (used.sources == given.targets && used.targets == given.sources);
  const std::vector<int64_t> matches = is_in_order ? given.numbers : matched_by_ends(given, used);
  if (matches.size() < used.numbers.size()) {
    GNN_CHECK(only_splits_nodes(graph, edges), kMaskOp,
              "a layer passes a message along {} -> {}, which is no edge of the explained graph",
              used.sources[matches.size()], used.targets[matches.size()]);
    return in_order();
  }
  std::vector<int64_t> origins(edges.num_edges(), graph.num_edges());
  for (size_t i = 0; i < matches.size(); ++i) origins[used.numbers[i]] = matches[i];
  return tensor(origins).to(edges.device());
}

/// For each of a layer's edges, its number in the watched graph; for a loop of its own, E.
Tensor origins_of(const EdgeIndex& edges) {
  const EdgeIndex& graph = edge_watch->edges;
  return *PatternSide::rows_of(edges.adjacency())
              .derived.get<Tensor>(
                  "origins", edges.device(), [&] { return freeze(find_origins(graph, edges)); },
                  PatternSide::rows_of(graph.adjacency()).id);
}

}  // namespace

UnwatchedGuard::UnwatchedGuard() : outer_(std::exchange(edge_watch, nullptr)) {}
UnwatchedGuard::~UnwatchedGuard() { edge_watch = outer_; }

bool detail::are_edges_watched() { return edge_watch != nullptr; }

Tensor detail::mask_factors(const EdgeIndex& edges) {
  if (edge_watch == nullptr || !edge_watch->factors.defined()) return {};
  edge_watch->was_used = true;
  return gather(edge_watch->factors, origins_of(edges));
}

Messages detail::masked(Messages messages, const EdgeIndex& edges, Flow flow) {
  if (edge_watch == nullptr || messages.aggregated.empty()) return messages;
  const Tensor factors = mask_factors(flow == Flow::SourceToTarget ? edges : edges.reversed());
  if (!factors.defined()) return messages;
  for (Message& message : messages.aggregated) {
    if (is_floating(message.dtype())) message = (message * Message(factors)).to(message.dtype());
  }
  return messages;
}

Tensor detail::noted_as_attention(Tensor weights, const EdgeIndex& edges) {
  if (edge_watch == nullptr || edge_watch->factors.defined()) return weights;
  const int64_t count = edge_watch->edges.num_edges();
  const Tensor rows = weights.detach().reshape({edges.num_edges(), row_width(weights.shape())});
  edge_watch->attention.push_back(
      scatter(rows, origins_of(edges), {.dim_size = count + 1}).slice(0, 0, count));
  return weights;
}

EdgeMaskGuard::EdgeMaskGuard(const EdgeIndex& edges, const Tensor& mask) {
  GNN_CHECK(edges.defined() && mask.defined(), "EdgeMaskGuard", "needs edges and a mask");
  require_edge_weights("EdgeMaskGuard", edges, mask);
  watch_ = start_watch({edges, cat({mask, ones({1}, mask.dtype(), mask.device())})});
}

bool EdgeMaskGuard::was_used() const { return watch_->was_used; }

std::vector<Tensor> record_attention(const EdgeIndex& edges, const std::function<void()>& forward) {
  const auto watch = start_watch({edges});
  forward();
  return watch->attention;
}

}  // namespace gnn
