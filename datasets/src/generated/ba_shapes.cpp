#include <gnn/core/require.h>
#include <gnn/datasets/ba_shapes.h>
#include <gnn/ops/arithmetic.h>

#include <numeric>
#include <set>

#include "datasets/src/portable_random.h"

namespace gnn {

Data ba_shapes(const BAShapesOptions& options) {
  const auto [nodes, links, houses, seed] = options;
  require(links >= 1 && links < nodes && nodes <= (int64_t{1} << 28) / links && houses >= 0 &&
              houses <= nodes,
          "ba_shapes",
          "needs 0 < links < nodes, up to 2^28 links in all, and 0 <= houses <= nodes");
  detail::PortableRandom random(seed);
  // Source and target of each edge in turn. A node is drawn from these by its degree.
  std::vector<int64_t> ends;
  const auto link = [&](int64_t a, int64_t b) { ends.insert(ends.end(), {a, b, b, a}); };
  for (int64_t node = links; node < nodes; ++node) {
    std::set<int64_t> others;
    while (std::ssize(others) < links)
      others.insert(ends.empty() ? std::ssize(others) : ends[random.below(std::ssize(ends))]);
    for (const int64_t other : others) link(node, other);
  }

  constexpr int kHouse[][2] = {{0, 1}, {1, 2}, {2, 3}, {3, 0}, {0, 4}, {1, 4}};
  std::vector<int64_t> labels(nodes), anchors(nodes);
  std::iota(anchors.begin(), anchors.end(), 0);
  for (int64_t house = 0; house < houses; ++house) {
    const int64_t first = nodes + 5 * house;
    for (const auto& [a, b] : kHouse) link(first + a, first + b);
    std::swap(anchors[house], anchors[house + random.below(nodes - house)]);
    link(anchors[house], first + random.below(5));
    labels.insert(labels.end(), {1, 1, 2, 2, 3});
  }
  Data data{.edge_index = {tensor(ends).reshape({-1, 2}).t(), std::ssize(labels)},
            .y = tensor(labels)};
  data.edge("edge_mask") =
      (data.edge_index.source() >= nodes) & (data.edge_index.target() >= nodes);
  return data;
}

}  // namespace gnn
