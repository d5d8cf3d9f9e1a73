#include "sparse/src/neighbors/images.h"

#include <gnn/ops/reduce.h>

#include "gnn/internal/backend/dispatch.h"
#include "sparse/internal/ranges.h"

namespace gnn::detail {
namespace {

/// Where each point's images start, with an end.
Tensor count_images(std::string_view op, ImagesKernel kernel, Device device) {
  const Tensor counts = empty({kernel.points.count}, DType::Int64, device);
  kernel.counts = address<int64_t>(counts);
  run(device, kernel);
  Tensor offsets = offsets_of(counts);
  if (const auto total = offsets[-1].item<int64_t>(); total > kMaxIndex) {
    const auto worst = argmax(counts, 0).item<int64_t>();
    GNN_CHECK(counts[worst].item<int64_t>() < ImagesKernel::kTooFar, op,
              "atom {} lies more than 2^30 cells away", worst);
    fail(op, "the {} images of the atoms are past the limit of 2^31 - 1", total);
  }
  return offsets;
}

}  // namespace

const PeriodicCell& cell_of(std::string_view op, const std::vector<PeriodicCell>& cells,
                            const PointSet& set, int64_t graph) {
  const int64_t name = cells.size() == 1 ? 0 : set.names[graph];
  GNN_CHECK(name >= 0 && name < std::ssize(cells), op,
            "batch names structure {}, but there are {} cells", name, cells.size());
  return cells[name];
}

ImageArrays::ImageArrays(int64_t total, Device device)
    : keys(empty({total}, DType::Int64, device)),
      images(empty({total, 4}, DType::Int32, device)),
      coordinates(empty({3 * total + CellPairsKernel::kOvershoot}, DType::Float64, device)) {
  coordinates.slice(0, 3 * total, coordinates.numel()).fill_(0);
}

BinnedImages ImageArrays::view() const {
  return {address<int64_t>(keys), address<Image>(images), address<double>(coordinates)};
}

PlacedImages place_images(std::string_view op, const CellPoints& points, double bin_width,
                          Device device) {
  ImagesKernel kernel{points, bin_width};
  const Tensor offsets = points.lattices != nullptr ? count_images(op, kernel, device) : Tensor();
  const int64_t total = offsets.defined() ? offsets[-1].item<int64_t>() : points.count;
  PlacedImages placed{{total, device},
                      empty({3, total}, DType::Float64, device),
                      empty({total}, DType::Int64, device)};
  kernel.offsets = address<int64_t>(offsets);
  kernel.total = total;
  kernel.images = placed.arrays.view().images;
  kernel.coordinates = placed.arrays.view().coordinates;
  kernel.bins = address<double>(placed.bins);
  kernel.groups = address<int64_t>(placed.groups);
  run(device, kernel);
  return placed;
}

}  // namespace gnn::detail
