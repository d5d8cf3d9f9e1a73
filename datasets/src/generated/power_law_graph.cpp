#include <gnn/datasets/generated.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

#include "datasets/src/plain_graph.h"
#include "datasets/src/portable_random.h"
#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/base/check.h"

namespace gnn {
namespace {

using detail::NodePair;
using detail::PortableRandom;

// A stream each, so that the edges do not depend on the number of features or classes.
enum Stream : uint8_t { kIds, kPairs, kLabels, kFeatures };

void check_options(const PowerLawOptions& options) {
  const auto check_range = [](std::string_view name, int64_t value, int64_t least, int64_t most) {
    GNN_CHECK(value >= least && value <= most, "power_law_graph",
              "{} is {}, and must be from {} to {}", name, value, least, most);
  };
  check_range("nodes", options.nodes, 1, INT32_MAX);
  check_range("pairs", options.pairs, 0, int64_t{1} << 40);
  check_range("features", options.features, 0, int64_t{1} << 20);
  check_range("classes", options.classes, 1, INT32_MAX);
  GNN_CHECK(options.skew > 0 && std::isfinite(options.skew), "power_law_graph",
            "skew is {}, and must be positive and finite", options.skew);
}

/// Blocks have a fixed size and a generator each, so the thread count changes nothing.
template <class T, class Draw>
void draw_in_blocks(std::span<T> values, uint64_t seed, Stream stream, Draw draw) {
  constexpr int64_t kBlock = 1 << 16;
  detail::parallel_for(std::ssize(values), kBlock, [&](int64_t begin, int64_t end) {
    PortableRandom random(seed, stream, static_cast<uint32_t>(begin / kBlock));
    draw(values.subspan(begin, end - begin), random);
  });
}

std::vector<int32_t> shuffled_ids(const PowerLawOptions& options) {
  std::vector<int32_t> ids(options.nodes);
  std::iota(ids.begin(), ids.end(), 0);
  PortableRandom random(options.seed, kIds);
  for (int64_t i = options.nodes - 1; i > 0; --i) std::swap(ids[i], ids[random.below(i + 1)]);
  return ids;
}

std::vector<NodePair> draw_pairs(const PowerLawOptions& options) {
  const std::vector<int32_t> ids = shuffled_ids(options);
  const auto draw_rank = [&](PortableRandom& random) {
    const double rank = options.nodes * std::pow(random.uniform(), options.skew);
    // With a skew below 1, the power can round up to 1.
    return static_cast<int32_t>(std::min<double>(rank, options.nodes - 1));
  };
  std::vector<NodePair> pairs(options.pairs);
  draw_in_blocks<NodePair>(pairs, options.seed, kPairs,
                           [&](std::span<NodePair> block, PortableRandom& random) {
                             for (NodePair& pair : block) {
                               pair = {draw_rank(random), draw_rank(random)};
                             }
                             // In a loop of their own, the cache misses overlap.
                             for (NodePair& pair : block) {
                               pair = {ids[pair.source], ids[pair.target]};
                             }
                           });
  return pairs;
}

// Box and Muller's transform gives two values at a time.
void draw_normal(std::span<float> block, PortableRandom& random) {
  for (size_t i = 0; i < block.size(); i += 2) {
    const float radius = std::sqrt(-2 * std::log(static_cast<float>(1 - random.uniform())));
    const auto angle = static_cast<float>(2 * std::numbers::pi * random.uniform());
    block[i] = radius * std::cos(angle);
    if (i + 1 < block.size()) block[i + 1] = radius * std::sin(angle);
  }
}

Tensor draw_features(const PowerLawOptions& options) {
  Tensor x = empty({options.nodes, options.features});
  draw_in_blocks(std::span(x.mutable_data<float>(), x.numel()), options.seed, kFeatures,
                 draw_normal);
  return x;
}

}  // namespace

Data power_law_graph(const PowerLawOptions& options) {
  check_options(options);
  const int64_t nodes = options.nodes;

  detail::PlainGraph graph;
  graph.edges = detail::build_adjacency(draw_pairs(options), nodes, detail::Directions::Both);
  graph.labels.resize(nodes);
  PortableRandom random(options.seed, kLabels);
  for (int64_t& label : graph.labels) label = random.below(options.classes);
  graph.train_mask = detail::range_mask(nodes, 0, nodes / 2);

  Data data = detail::to_data(std::move(graph));
  if (options.features > 0) data.x = draw_features(options);
  return data;
}

}  // namespace gnn
