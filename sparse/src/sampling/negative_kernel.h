#pragma once

#include "gnn/internal/indexing/index_kernel.h"
#include "sparse/internal/draws.h"

namespace gnn::detail {

/// Draws a source and the rank of one of its free targets, and then finds that target: it lies past
/// each excluded one that has no more than that many free ones below it.
struct NegativePairsKernel {
  const int64_t* starts;
  const int32_t* free_below;
  int64_t num_sources, num_targets, most_free;
  const int64_t* given_sources;  ///< null to draw them
  int64_t given_count;
  RandomKey key;
  int64_t count;
  int64_t *sources, *targets;

  struct Choice {
    int64_t source;
    int64_t rank;  ///< -1 if the source has no free target
  };

  GNN_HOST_DEVICE int64_t pairs_before(int64_t source) const {
    return source * num_targets - starts[source];
  }
  GNN_HOST_DEVICE int64_t free_of(int64_t source) const {
    return num_targets - (starts[source + 1] - starts[source]);
  }

  GNN_HOST_DEVICE Choice choose(int64_t i) const {
    Draws draws(key.resolved(), i);
    if (given_sources != nullptr) {
      const int64_t source = given_sources[i < given_count ? i : i % given_count];
      return {source, free_of(source) > 0 ? draws.below(free_of(source)) : -1};
    }
    // Both ways are uniform. In a sparse graph the first try nearly always holds, with no search.
    constexpr int kTries = 3;
    for (int attempt = 0; attempt < kTries; ++attempt) {
      const int64_t source = draws.below(num_sources), rank = draws.below(most_free);
      if (rank < free_of(source)) return {source, rank};
    }
    const auto pair = static_cast<int64_t>(draws.seed() % pairs_before(num_sources));
    int64_t source = 0;
    for (int64_t end = num_sources; end - source > 1;) {
      const int64_t middle = (source + end) / 2;
      (pairs_before(middle) <= pair ? source : end) = middle;
    }
    return {source, pair - pairs_before(source)};
  }

  /// `passed` is the position of the source's first excluded target above the chosen one.
  GNN_HOST_DEVICE void write(int64_t i, const Choice& choice, int64_t passed) const {
    sources[i] = choice.source;
    targets[i] = choice.rank + passed - starts[choice.source];
  }

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const Choice choice = choose(i);
    write(i, choice,
          first_above(free_below, starts[choice.source], starts[choice.source + 1], choice.rank));
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
