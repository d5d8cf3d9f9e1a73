#include "data/src/links/linked_pairs.h"

#include <gnn/ops/arithmetic.h>

#include <numeric>

#include "data/internal/stores.h"
#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn::detail {

LinkedPairs::LinkedPairs(const EdgeIndex& edges, bool bipartite) : bipartite_(bipartite) {
  const int64_t count = edges.num_edges(), rows = edges.num_sources(), width = edges.num_targets();
  const Tensor sources = edges.source().to(Device::cpu()),
               targets = edges.target().to(Device::cpu());
  const auto *source = address<int64_t>(sources), *target = address<int64_t>(targets);
  const auto ends_of = [&](int64_t e) {
    return bipartite || source[e] <= target[e] ? std::pair(source[e], target[e])
                                               : std::pair(target[e], source[e]);
  };
  // Each row gets its entries, a column above an edge's number, and is then sorted. The keys take
  // the place of the entries.
  std::vector<int64_t> starts(rows + 1);
  for (int64_t e = 0; e < count; ++e) ++starts[ends_of(e).first];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const Tensor all = empty({count}, DType::Int64), pairs = empty({count}, DType::Int32);
  auto* entries = address<int64_t>(all);
  for (int64_t e = 0; e < count; ++e) {
    const auto [row, column] = ends_of(e);
    entries[--starts[row]] = column << 32 | e;
  }
  constexpr int64_t kRowsPerTask = 256;
  parallel_for(rows, kRowsPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row)
      std::sort(entries + starts[row], entries + starts[row + 1]);
  });
  auto* pair_of_edge = address<int32_t>(pairs);
  int32_t found = 0;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t k = starts[row]; k < starts[row + 1]; ++k) {
      const int64_t key = row * width + (entries[k] >> 32), edge = entries[k] & INT32_MAX;
      if (found == 0 || entries[found - 1] != key) entries[found++] = key;
      pair_of_edge[edge] = found - 1;
    }
  }
  keys_ = all.slice(0, 0, found).to(edges.device());
  of_edges_ = pairs.to(edges.device());
}

Tensor LinkedPairs::find(const EdgeIndex& others) const {
  const Tensor keys =
      bipartite_ ? pair_keys(others) : minimum(pair_keys(others), pair_keys(others.reversed()));
  return find_sorted(keys_, keys.to(keys_.device()));
}

}  // namespace gnn::detail
