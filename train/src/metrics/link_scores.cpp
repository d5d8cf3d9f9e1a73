#include "train/src/metrics/link_scores.h"

#include <algorithm>

namespace gnn::detail {
namespace {

std::vector<LinkSets::Link> links_from(const EdgeIndex& edges,
                                       const std::vector<int64_t>& sources) {
  std::vector<LinkSets::Link> links;
  if (!edges.defined()) return links;
  std::vector<bool> is_wanted(edges.num_sources());
  for (const int64_t source : sources) is_wanted[source] = true;
  const Tensor from = edges.source().to(Device::cpu()), to = edges.target().to(Device::cpu());
  const int64_t *source = from.data<int64_t>(), *target = to.data<int64_t>();
  for (int64_t e = 0; e < edges.num_edges(); ++e) {
    if (is_wanted[source[e]]) links.emplace_back(source[e], target[e]);
  }
  return links;
}

}  // namespace

LinkSets::LinkSets(std::vector<Link> links) : links_(std::move(links)) {
  std::ranges::sort(links_);
  links_.erase(std::unique(links_.begin(), links_.end()), links_.end());
}

LinkSets::LinkSets(const EdgeIndex& edges, const std::vector<int64_t>& sources)
    : LinkSets(links_from(edges, sources)) {}

std::span<const LinkSets::Link> LinkSets::of(int64_t source) const {
  return {std::ranges::lower_bound(links_, source, {}, &Link::first),
          std::ranges::upper_bound(links_, source, {}, &Link::first)};
}

bool LinkSets::holds(std::span<const Link> links, int64_t target) {
  return std::ranges::binary_search(links, target, {}, &Link::second);
}

void require_scorer(std::string_view op, const LinkScorer& scorer) {
  GNN_CHECK(
      scorer.block && scorer.num_sources >= 0 && scorer.num_targets >= 0 && scorer.block_size > 0,
      op, "the scorer needs a function, counts of at least 0 and a block_size of at least 1");
}

void require_same_nodes(std::string_view op, std::string_view name, const LinkScorer& scorer,
                        const EdgeIndex& edges) {
  GNN_CHECK(!edges.defined() || (edges.num_sources() == scorer.num_sources &&
                                 edges.num_targets() == scorer.num_targets),
            op, "{} has {} sources and {} targets, and the scorer has {} and {}", name,
            edges.num_sources(), edges.num_targets(), scorer.num_sources, scorer.num_targets);
}

Tensor scores_on_host(std::string_view op, const Tensor& scores, int64_t rows, int64_t columns) {
  GNN_CHECK(scores.defined() && scores.is_floating() && scores.shape() == Shape({rows, columns}),
            op, "the scorer must give floating scores [{}, {}], got {}", rows, columns,
            scores.defined() ? describe(scores) : "none");
  return upcast(scores.detach().to(Device::cpu())).contiguous();
}

}  // namespace gnn::detail
