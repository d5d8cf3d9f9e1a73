// The images within some reach of each cell are searched as points in open space. If a target's
// last neighbour is farther than that, a nearer image may be missing, and the reach grows.

#include "sparse/src/neighbors/nearest_images.h"

#include <cmath>
#include <numeric>

#include "gnn/internal/indexing/groups.h"
#include "sparse/src/neighbors/images.h"
#include "sparse/src/neighbors/select_nearest.h"

namespace gnn::detail {
namespace {

struct Reach {
  double now = 0;
  /// Along the periodic axes, each source has all the wanted images nearer than this.
  double enough = 0;
};

Reach first_reach(const PeriodicCell& cell, int64_t sources, double wanted) {
  const auto axes = static_cast<double>(std::ranges::count(cell.periodic, true));
  if (axes == 0 || sources == 0) return {};
  double lengths = 0;
  for (const Vector3& vector : cell.vectors) lengths += std::hypot(vector[0], vector[1], vector[2]);
  return {cell.mean_side() * std::pow(wanted / static_cast<double>(sources), 1 / axes),
          std::ceil(std::pow(wanted, 1 / axes)) * lengths};
}

/// Images as points of their own, and on the host what each one is.
struct ImageSet {
  PointSet points;
  std::vector<Image> images;
  std::vector<double> at;
  /// Each one's place among all images of the set.
  std::vector<int64_t> places;
};

ImageSet images_of(std::string_view op, const PointSet& set, const Tensor& lattices,
                   bool only_in_cell) {
  const Device device = set.pos.device();
  const Tensor graphs = set.graph_of_each();
  const CellPoints points{address<double>(set.pos),  address<int64_t>(graphs), set.count(), 3, 0,
                          address<Lattice>(lattices)};
  const PlacedImages placed = place_images(op, points, 1, device);
  const Tensor images = placed.arrays.images.to(Device());
  const std::vector<double> axes = placed.arrays.coordinates.to_vector<double>();
  const std::vector<int64_t> groups = placed.groups.to_vector<int64_t>();

  ImageSet kept{set, {}, {}, {}};
  std::vector<int64_t>& ptr = kept.points.ptr;
  std::ranges::fill(ptr, 0);
  const Image* image = address<Image>(images);
  for (int64_t i = 0, total = std::ssize(groups); i < total; ++i) {
    if (only_in_cell && !image[i].is_target()) continue;
    kept.images.push_back(image[i]);
    kept.at.insert(kept.at.end(), {axes[i], axes[total + i], axes[2 * total + i]});
    kept.places.push_back(i);
    ++ptr[groups[i] + 1];
  }
  std::partial_sum(ptr.begin(), ptr.end(), ptr.begin());
  kept.points.pos = tensor(kept.at, {ptr.back(), 3}).to(device);
  return kept;
}

struct NearestImages {
  std::vector<int64_t> counts, sources;
  std::vector<int32_t> shifts;
  /// For each graph: the distance of the farthest last neighbour, or infinity if one is missing.
  std::vector<double> farthest;
};

NearestImages search_images(const Search& search, const Tensor& lattices) {
  const ImageSet x = images_of(search.op, search.sources, lattices, false),
                 y = images_of(search.op, search.targets, lattices, true);
  const int64_t wanted = search.most.value_or(kMaxIndex);
  const EdgeIndex edges = select_nearest(
      {search.op, x.points, y.points, true, search.radius, wanted + (search.loop ? 0 : 1)});
  const std::vector<int64_t> sources = edges.source().to_vector<int64_t>(),
                             targets = edges.target().to_vector<int64_t>();
  NearestImages found{.counts = std::vector<int64_t>(search.targets.count()),
                      .farthest = std::vector<double>(search.targets.graphs())};
  std::vector<double> last(found.counts.size(), INFINITY);
  for (size_t edge = 0; edge < sources.size(); ++edge) {
    const int64_t source = sources[edge], target = targets[edge];
    if (found.counts[target] == wanted || (!search.loop && source == y.places[target])) continue;
    found.sources.push_back(x.images[source].row());
    for (int d = 0; d < 3; ++d) {
      found.shifts.push_back(x.images[source].shift[d] - y.images[target].shift[d]);
    }
    if (++found.counts[target] < wanted) continue;
    last[target] = std::sqrt(squared_distance(&x.at[3 * source], &y.at[3 * target], 3));
  }
  for (int64_t graph = 0; wanted > 0 && graph < search.targets.graphs(); ++graph) {
    for (int64_t i = search.targets.ptr[graph]; i < search.targets.ptr[graph + 1]; ++i) {
      found.farthest[graph] = std::max(found.farthest[graph], last[i]);
    }
  }
  return found;
}

}  // namespace

NeighborList nearest_images(const Search& search, const std::vector<PeriodicCell>& cells) {
  const PointSet& sources = search.sources;
  const Device device = search.device();
  const int64_t most = search.most.value_or(0);
  GNN_CHECK(most <= kMaxIndex / std::max<int64_t>(1, search.targets.count()), search.op,
            "the pairs are past the limit of 2^31 - 1");
  std::vector<Reach> reaches(sources.graphs());
  for (int64_t graph = 0; graph < sources.graphs(); ++graph) {
    reaches[graph] = search.radius ? Reach{*search.radius}
                                   : first_reach(cell_of(search.op, cells, sources, graph),
                                                 sources.ptr[graph + 1] - sources.ptr[graph],
                                                 static_cast<double>(most + 1));
  }
  NearestImages found;
  for (bool has_grown = true; has_grown;) {
    std::vector<Lattice> lattices;
    lattices.reserve(reaches.size());
    for (int64_t graph = 0; graph < sources.graphs(); ++graph) {
      lattices.emplace_back(search.op, cell_of(search.op, cells, sources, graph),
                            reaches[graph].now * kRadiusMargin);
    }
    found = search_images(search, upload(lattices, device));
    has_grown = false;
    for (size_t graph = 0; graph < reaches.size(); ++graph) {
      Reach& reach = reaches[graph];
      const double needed = std::min(found.farthest[graph], reach.enough);
      if (needed <= reach.now) continue;
      reach.now = std::min(needed, 3 * reach.now);
      has_grown = true;
    }
  }
  FoundPairs pairs(search, tensor(found.counts).to(device));
  pairs.sources = tensor(found.sources).to(device);
  return {pairs.edges(), freeze(tensor(found.shifts, {pairs.sources.numel(), 3}).to(device))};
}

}  // namespace gnn::detail
