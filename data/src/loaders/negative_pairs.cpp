#include "data/src/loaders/negative_pairs.h"

#include <gnn/sparse/undirected.h>

#include <numeric>

#include "data/internal/draws.h"
#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/indexing/groups.h"

namespace gnn::detail {

NegativePairs::NegativePairs(const char* op, const EdgeIndex& edges, const EdgeIndex& links)
    : op_(op), nodes_(edges.num_nodes()), starts_(nodes_ + 1), pairs_before_(nodes_ + 1) {
  std::vector<EdgeIndex> known = {edges};
  if (!links.adjacency().is_same(edges.adjacency())) {
    known.push_back(links);
    if (is_undirected(edges)) known.push_back(links.reversed());
  }
  const auto each_excluded = [&](const auto& visit) {
    for (int64_t node = 0; node < nodes_; ++node) visit(node, node);
    for (const EdgeIndex& pairs : known) {
      const Tensor sources = pairs.source().to(Device::cpu());
      const Tensor targets = pairs.target().to(Device::cpu());
      const auto *source = address<int64_t>(sources), *target = address<int64_t>(targets);
      for (int64_t i = 0, count = pairs.num_edges(); i < count; ++i) visit(source[i], target[i]);
    }
  };
  // Each source's targets are filled in from its end, which leaves `starts_` at its start.
  each_excluded([&](int64_t source, int64_t) { ++starts_[source]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  excluded_.resize(starts_.back());
  each_excluded([&](int64_t source, int64_t target) {
    excluded_[--starts_[source]] = static_cast<int32_t>(target);
  });
  constexpr int64_t kNodesPerTask = 256;
  parallel_for(nodes_, kNodesPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t node = begin; node < end; ++node) {
      const auto first = excluded_.begin() + starts_[node];
      const auto last = excluded_.begin() + starts_[node + 1];
      std::sort(first, last);
      pairs_before_[node + 1] = nodes_ - (std::unique(first, last) - first);
    }
  });
  std::partial_sum(pairs_before_.begin(), pairs_before_.end(), pairs_before_.begin());
  GNN_CHECK(pairs_before_.back() > 0 || links.num_edges() == 0, op,
            "there is no negative pair to draw: every two of the {} nodes have an edge or a link",
            nodes_);
}

Tensor NegativePairs::draw(int64_t count, uint64_t seed) const {
  GNN_CHECK(count <= kMaxIndex / 2, op_,
            "{} negative pairs in a batch are past the limit of 2^30 - 1", count);
  Draws draws({seed, ~uint64_t{0}}, 0);
  std::vector<int64_t> ends(2 * count);
  for (int64_t i = 0; i < count; ++i) {
    const auto pair = static_cast<int64_t>(draws.seed() % pairs_before_.back());
    const int64_t source =
        std::ranges::upper_bound(pairs_before_, pair) - pairs_before_.begin() - 1;
    const int64_t nth = pair - pairs_before_[source];
    const std::span excluded(excluded_.data() + starts_[source],
                             nodes_ - (pairs_before_[source + 1] - pairs_before_[source]));
    // The source's nth free target lies past each excluded one with at most n free ones below it.
    const auto passed = std::ranges::partition_point(excluded, [&](const int32_t& target) {
      return target - (&target - excluded.data()) <= nth;
    });
    ends[i] = source;
    ends[count + i] = nth + (passed - excluded.begin());
  }
  return tensor(ends, {2, count});
}

}  // namespace gnn::detail
