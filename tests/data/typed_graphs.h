#pragma once

#include <gnn/data/hetero_transforms.h>
#include <gnn/ops/factories.h>

#include <set>

#include "tests/support/devices.h"

namespace gnn::test::typed {

using Pair = std::pair<int64_t, int64_t>;
using Pairs = std::vector<Pair>;

inline const EdgeType kBuys{"user", "buys", "item"}, kBought{"item", "rev_buys", "user"},
    kKnows{"user", "knows", "user"}, kMakes{"maker", "makes", "item"},
    kHaunts{"ghost", "haunts", "user"};

inline Indices longs(const Tensor& values) { return values.to_vector<int64_t>(); }

inline Pairs pairs_in(const Tensor& ends) {
  const Indices sources = longs(ends[0]), targets = longs(ends[1]);
  Pairs pairs(sources.size());
  for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = {sources[i], targets[i]};
  return pairs;
}

inline Pairs pairs_in(const EdgeIndex& edges) { return pairs_in(edges.to_tensor()); }

inline std::set<Pair> set_of(const Pairs& pairs) { return {pairs.begin(), pairs.end()}; }

inline EdgeIndex edges_of(const Pairs& pairs, int64_t sources, int64_t targets) {
  Indices ends;
  for (const auto& [source, target] : pairs) ends.insert(ends.end(), {source, target});
  return {tensor(ends, {std::ssize(pairs), 2}).t(), sources, targets};
}

/// Unsorted, with repeats and a hub. Each edge has an "id" and a "time" in [0, 20).
inline void add_random_edges(Data& store, int64_t sources, int64_t targets, int64_t count,
                             Cases& cases) {
  Indices ends = cases.indices(count, sources);
  for (const int64_t target : cases.skewed_indices(count, targets)) ends.push_back(target);
  store.edge_index = EdgeIndex(tensor(ends, {2, count}), sources, targets);
  store.edge("id") = arange(count);
  store.edge("time") = tensor(cases.indices(count, 20));
}

/// Users and items are equally many. Makers have no field and receive nothing, and there is no
/// ghost.
inline HeteroData random_shop(uint64_t seed = 1) {
  Cases cases(seed);
  HeteroData shop;
  shop["user"].x = cases.array({12, 3}).to_tensor();
  shop["user"].y = arange(12);
  shop["item"].x = cases.array({12, 2}).to_tensor();
  shop["item"].time = tensor(cases.indices(12, 8));
  add_random_edges(shop[kBuys], 12, 12, 60, cases);
  shop = to_undirected(shop);
  add_random_edges(shop[kKnows], 12, 12, 30, cases);
  add_random_edges(shop[kMakes], 4, 12, 12, cases);
  shop[kHaunts].edge_index = edges_of({}, 0, 12);
  return shop;
}

}  // namespace gnn::test::typed
