#include "sparse/src/neighbors/cell_list.h"

#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/groups.h"
#include "sparse/src/neighbors/images.h"

namespace gnn::detail {
namespace {

constexpr int64_t kMostCandidatesPerPoint = 2048;

Tensor lattices_of(const Search& search, const std::vector<PeriodicCell>& cells) {
  if (cells.empty()) return {};
  std::vector<Lattice> lattices;
  lattices.reserve(search.sources.graphs());
  for (int64_t graph = 0; graph < search.sources.graphs(); ++graph) {
    lattices.emplace_back(search.op, cell_of(search.op, cells, search.sources, graph),
                          search.radius.value_or(0) * kRadiusMargin);
  }
  return upload(lattices, search.device());
}

/// Plans keys for `bins` [3, total]. If those lie far apart, it replaces each with its rank along
/// its axis, which keeps adjacent bins adjacent.
BinKeysKernel plan_keys(Tensor& bins, int64_t groups) {
  BinKeysKernel plan{};
  const std::vector<double> bounds = cat({amin(bins, 1), amax(bins, 1)}).to_vector<double>();
  double spans[3];
  for (int d = 0; d < 3; ++d) {
    plan.lowest[d] = bounds[d];
    spans[d] = bounds[3 + d] - bounds[d];
  }
  const auto count_keys = [&] { return (spans[0] + 3) * (spans[1] + 3) * (spans[2] + 3); };
  const bool is_compact = count_keys() < 0x1p31;
  for (int d = 0; !is_compact && d < 3; ++d) {
    const Unique distinct = unique(bins[d]);
    bins[d].copy_(distinct.inverse);
    plan.lowest[d] = 0;
    spans[d] = static_cast<double>(distinct.values.numel() - 1);
  }
  while (count_keys() * static_cast<double>(groups) > 0x1p62) {
    const auto widest = std::ranges::max_element(spans) - spans;
    spans[widest] = std::floor(spans[widest] / 2);
    ++plan.merged_bits[widest];
  }
  plan.strides[0] = 1;
  for (int d = 0; d < 3; ++d) {
    plan.strides[d + 1] = plan.strides[d] * (static_cast<int64_t>(spans[d]) + 3);
  }
  return plan;
}

/// Returns the images in the order of their bins, and tells `pairs` where they are.
ImageArrays sort_into_bins(const Search& search, CellPairsKernel& pairs) {
  const Device device = search.device();
  auto [listed, bins, groups] =
      place_images(search.op, pairs.points, search.radius.value_or(0) * kRadiusMargin, device);
  const int64_t total = groups.numel();
  BinKeysKernel keys = plan_keys(bins, 2 * search.sources.graphs());
  keys.bins = address<double>(bins);
  keys.groups = address<int64_t>(groups);
  keys.total = total;
  keys.keys = listed.view().keys;
  run(device, keys);

  const Tensor order = argsort(listed.keys);
  ImageArrays sorted(total, device);
  run(device, SortImagesKernel{address<int64_t>(order), total, listed.view(), sorted.view()});
  pairs.sorted = sorted.view();
  pairs.total = total;
  pairs.y_stride = keys.strides[1];
  pairs.z_stride = keys.strides[2];
  pairs.to_sources = search.has_one_set() ? 0 : -keys.strides[3];
  return sorted;
}

}  // namespace

NeighborList search_cells(const Search& search, bool nearest_first,
                          const std::vector<PeriodicCell>& cells) {
  using Pass = CellPairsKernel::Pass;
  const PointSet &sources = search.sources, &targets = search.targets;
  const Device device = search.device();
  const Tensor counts = zeros({targets.count()}, DType::Int64, device);
  const auto room_for_shifts = [&](int64_t edges) {
    return cells.empty() ? Tensor() : freeze(empty({edges, 3}, DType::Int32, device));
  };
  const double squared_radius = search.radius.value_or(0) * search.radius.value_or(0);
  if (squared_radius == 0 || sources.count() == 0 || targets.count() == 0) {
    return {FoundPairs(search, counts).edges(), room_for_shifts(0)};
  }

  const bool has_one_set = search.has_one_set();
  const Tensor pos = has_one_set ? sources.pos : cat({sources.pos, targets.pos});
  const Tensor graphs = has_one_set ? sources.graph_of_each()
                                    : cat({sources.graph_of_each(), targets.graph_of_each()});
  GNN_CHECK(pos.size(0) <= kMaxIndex, search.op, "the points are past the limit of 2^31 - 1");
  const Tensor lattices = lattices_of(search, cells);
  CellPairsKernel kernel{
      .points = {address<double>(pos), address<int64_t>(graphs), pos.size(0), pos.size(1),
                 has_one_set ? 0 : sources.count(), address<Lattice>(lattices)},
      .squared_radius = squared_radius,
      .loop = search.loop,
      .nearest_first = nearest_first,
      .counts = address<int64_t>(counts)};
  const ImageArrays kept = sort_into_bins(search, kernel);
  const auto run_pass = [&](Pass pass) {
    kernel.pass = pass;
    run(device, kernel);
  };

  if (!has_one_set) {
    run_pass(Pass::Candidates);
    if (sum(counts).item<int64_t>() > kMostCandidatesPerPoint * kernel.total) return {};
  }
  run_pass(Pass::Count);
  const FoundPairs found(search, counts);
  const Tensor shifts = room_for_shifts(found.sources.numel());
  const Tensor distances = nearest_first && device.is_cuda()
                               ? empty(found.sources.shape(), DType::Float64, device)
                               : Tensor();
  kernel.offsets = address<int64_t>(found.offsets);
  kernel.sources = address<int64_t>(found.sources);
  kernel.shifts = address<int32_t>(shifts);
  kernel.distances = address<double>(distances);
  if (found.sources.numel() > 0) run_pass(Pass::Fill);
  return {found.edges(), shifts};
}

}  // namespace gnn::detail
