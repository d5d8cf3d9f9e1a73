#include <gnn/sparse/negative_sampling.h>

#include "gnn/internal/core/generator.h"
#include "sparse/internal/negative_pairs.h"
#include "sparse/internal/pattern.h"

namespace gnn {

using namespace detail;

Tensor negative_sampling(const EdgeIndex& edges, const NegativeSamplingOptions& options) {
  constexpr std::string_view kOp = "negative_sampling";
  GNN_CHECK(edges.defined(), kOp, "the graph has no edge_index");
  const bool bipartite = options.bipartite || edges.num_sources() != edges.num_targets();
  GNN_CHECK(!bipartite || !options.force_undirected, kOp,
            "force_undirected needs one set of nodes, and this graph is bipartite");
  const Tensor sources =
      options.sources.defined()
          ? Groups::of(kOp, options.sources.to(edges.device()), edges.num_sources())->index()
          : Tensor();
  const int64_t count =
      options.num_neg_samples.value_or(sources.defined() ? sources.numel() : edges.num_edges());
  const auto& negatives = derived_from<NegativePairs>(
      edges.adjacency(), fmt::format("negatives {} {}", bipartite, options.force_undirected), [&] {
        return options.force_undirected ? NegativePairs({edges, edges.reversed()}, bipartite)
                                        : NegativePairs({edges}, bipartite);
      });
  const auto [pairs, kept] = negatives.draw(
      kOp, count, options.seed ? key_of_seed(*options.seed) : next_random_key(), sources);
  if (!kept.defined() || options.skip_full_sources) return pairs;
  const std::vector<int64_t> drawn = kept.to_vector<int64_t>();
  int64_t first_full = 0;
  while (first_full < std::ssize(drawn) && drawn[first_full] == first_full) ++first_full;
  fail(kOp,
       "source {} is linked to every target, so it has no negative pair; skip_full_sources leaves "
       "it out",
       sources[first_full].item<int64_t>());
}

}  // namespace gnn
