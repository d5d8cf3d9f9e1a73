#include "datasets/src/adjacency.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "gnn/internal/backend/parallel.h"

namespace gnn::detail {
namespace {

Adjacency group_by_target(const std::vector<NodePair>& pairs, int64_t num_nodes,
                          Directions directions) {
  const auto for_each_edge = [&](auto visit) {
    for (const auto [source, target] : pairs) {
      if (source == target) continue;
      visit(source, target);
      if (directions == Directions::Both) visit(target, source);
    }
  };
  // The offsets start as the rows' ends, and filling each row backwards leaves them at the starts.
  std::vector<int64_t> offsets(num_nodes + 1);
  for_each_edge([&](int32_t, int32_t target) { ++offsets[target]; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<int32_t> sources(offsets.back());
  for_each_edge([&](int32_t source, int32_t target) { sources[--offsets[target]] = source; });
  return {std::move(offsets), std::move(sources)};
}

void sort_rows(Adjacency& graph) {
  const auto sources = graph.sources.begin();
  parallel_for(graph.num_nodes(), kRowsPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t node = begin; node < end; ++node) {
      std::sort(sources + graph.row_starts[node], sources + graph.row_starts[node + 1]);
    }
  });
}

void drop_duplicates(Adjacency& graph) {
  int64_t kept = 0;
  for (int64_t node = 0; node < graph.num_nodes(); ++node) {
    const int64_t begin = std::exchange(graph.row_starts[node], kept);
    int32_t previous = -1;
    for (int64_t edge = begin; edge < graph.row_starts[node + 1]; ++edge) {
      const int32_t source = graph.sources[edge];
      if (source != previous) graph.sources[kept++] = source;
      previous = source;
    }
  }
  graph.row_starts.back() = kept;
  graph.sources.resize(kept);
}

}  // namespace

Adjacency build_adjacency(std::vector<NodePair> pairs, int64_t num_nodes, Directions directions) {
  Adjacency graph = group_by_target(pairs, num_nodes, directions);
  pairs = std::vector<NodePair>();
  sort_rows(graph);
  drop_duplicates(graph);
  return graph;
}

}  // namespace gnn::detail
