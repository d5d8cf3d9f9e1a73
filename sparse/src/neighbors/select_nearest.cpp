#include "sparse/src/neighbors/select_nearest.h"

#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/reduce.h>

#include <cmath>

#include "gnn/internal/backend/dispatch.h"
#include "sparse/src/neighbors/nearest_kernel.h"

namespace gnn::detail {
namespace {

/// With no radius, a point's neighbours need no search to be counted.
Tensor count_within_graphs(const Search& search, const Selection& selection) {
  std::vector<int64_t> counts;
  for (int64_t graph = 0; graph < search.targets.graphs(); ++graph) {
    const int64_t others =
        search.sources.ptr[graph + 1] - search.sources.ptr[graph] - (selection.skips_self ? 1 : 0);
    counts.resize(search.targets.ptr[graph + 1], std::min(others, selection.most));
  }
  return tensor(counts).to(search.device());
}

/// Counts and then fills, with `pass` offering each target its sources.
EdgeIndex count_and_fill(const Search& search, const std::function<void(const Selection&)>& pass) {
  Selection selection{search.has_one_set() && !search.loop,
                      search.radius ? *search.radius * *search.radius : INFINITY,
                      search.most.value_or(search.sources.count())};
  Tensor counts = search.radius ? zeros({search.targets.count()}, DType::Int64, search.device())
                                : count_within_graphs(search, selection);
  selection.counts = address<int64_t>(counts);
  if (search.radius) pass(selection);
  const FoundPairs found(search, counts);
  if (found.sources.numel() == 0) return found.edges();

  counts.fill_(0);
  const Tensor distances = empty(found.sources.shape(), DType::Float64, search.device());
  selection.offsets = address<int64_t>(found.offsets);
  selection.neighbors = address<int64_t>(found.sources);
  selection.distances = address<double>(distances);
  pass(selection);
  return found.edges();
}

EdgeIndex select_by_tree(const Search& search) {
  const Device device = search.device();
  const Tensor on_host = search.sources.pos.to(Device());
  const KdForest forest(address<double>(on_host), search.sources.dims(), search.sources.ptr);
  std::vector<Tensor> kept;
  const auto on_device = [&]<class T>(const std::vector<T>& values) -> const T* {
    return device.is_cuda() ? address<T>(kept.emplace_back(upload(values, device))) : values.data();
  };
  const Tensor graphs = search.targets.graph_of_each();
  TreeSearchKernel kernel{.count = search.targets.count(),
                          .dims = forest.dims,
                          .targets = address<double>(search.targets.pos),
                          .graphs = address<int64_t>(graphs),
                          .ids = on_device(forest.ids),
                          .roots = on_device(forest.roots),
                          .points = on_device(forest.points),
                          .nodes = on_device(forest.nodes),
                          .boxes = on_device(forest.boxes)};
  // Neighbours in the tree visit the same leaves.
  if (search.has_one_set()) kernel.order = kernel.ids;
  return count_and_fill(search, [&](const Selection& selection) {
    kernel.selection = selection;
    run(device, kernel);
  });
}

/// Rows in fp32 whose products are the scores of a ScoreTileKernel: (-2x, |x|²) for a source and
/// (y, 1) for a target. The points are centred and scaled first, and each squared norm is lessened
/// by more than all rounding can add.
struct ScoreFactors {
  explicit ScoreFactors(const Search& search) {
    const Tensor centre = mean(search.sources.pos, 0);
    const Tensor x = search.sources.pos - centre;
    const Tensor y = search.has_one_set() ? x : search.targets.pos - centre;
    const double largest = maximum(amax(abs(x)), amax(abs(y))).item<double>();
    const double unit = std::ldexp(1.0, -std::ilogb(std::max(largest, 1e-140)) - 1);
    const auto dims = static_cast<double>(search.sources.dims());
    scale = unit * unit;
    const double lessened = scale * (1 - (2 * dims + 16) * 0x1p-23);
    sources = cat({x * (-2 * unit), (sum(x * x, 1) * lessened).unsqueeze(1)}, 1).to(DType::Float32);
    targets =
        cat({(y * unit).to(DType::Float32), ones({y.size(0), 1}, DType::Float32, y.device())}, 1);
    floors = sum(y * y, 1) * lessened - dims * 0x1p-120;
  }

  Tensor sources, targets, floors;
  double scale;
};

EdgeIndex select_by_products(const Search& search) {
  const Device device = search.device();
  const FullPrecisionGuard precision;
  const ScoreFactors factors(search);
  const std::vector<int64_t>&source_ptr = search.sources.ptr, &target_ptr = search.targets.ptr;
  const Tensor graphs = search.targets.graph_of_each(), bounds = tensor(source_ptr).to(device);
  ScoreTileKernel tile{.dims = search.sources.dims(),
                       .sources = address<double>(search.sources.pos),
                       .targets = address<double>(search.targets.pos),
                       .graphs = address<int64_t>(graphs),
                       .source_ptr = address<int64_t>(bounds),
                       .floors = address<double>(factors.floors),
                       .scale = factors.scale};
  // The CPU's tile stays in cache. A GPU's needs many targets, as each is one thread.
  const int64_t tile_targets = device.is_cuda() ? 32768 : 512;
  const int64_t tile_sources = device.is_cuda() ? 2048 : 4096;
  // Small graphs share a tile, though the products between them are wasted.
  const int64_t shared_sources = device.is_cuda() ? 8192 : 256;

  const auto run_tile = [&] {
    const Tensor x =
        factors.sources.slice(0, tile.first_source, tile.first_source + tile.source_count);
    const Tensor y = factors.targets.slice(0, tile.first_target, tile.first_target + tile.count);
    const Tensor scores = device.is_cuda() ? matmul(x, y.t()) : matmul(y, x.t());
    tile.scores = address<float>(scores);
    run(device, tile);
  };
  return count_and_fill(search, [&](const Selection& selection) {
    tile.selection = selection;
    for (int64_t first = 0, end = 1; first < search.sources.graphs(); first = end++) {
      while (end < search.sources.graphs() &&
             source_ptr[end + 1] - source_ptr[first] <= shared_sources) {
        ++end;
      }
      for (int64_t y = target_ptr[first]; y < target_ptr[end]; y += tile_targets) {
        for (int64_t x = source_ptr[first]; x < source_ptr[end]; x += tile_sources) {
          tile.first_target = y;
          tile.count = std::min(tile_targets, target_ptr[end] - y);
          tile.first_source = x;
          tile.source_count = std::min(tile_sources, source_ptr[end] - x);
          run_tile();
        }
      }
    }
  });
}

}  // namespace

EdgeIndex select_nearest(const Search& search) {
  constexpr int64_t kManyDimensions = 10, kSmallGraph = 32;
  const bool suits_products = search.sources.dims() >= kManyDimensions &&
                              search.sources.count() > kSmallGraph * search.sources.graphs() &&
                              search.targets.count() > 0;
  return suits_products ? select_by_products(search) : select_by_tree(search);
}

}  // namespace gnn::detail
