#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/clusters.h>

#include <algorithm>
#include <cmath>

#include "gnn/internal/indexing/groups.h"

namespace gnn {
namespace {

using namespace detail;

constexpr std::string_view kVoxelGridOp = "voxel_grid";

Tensor for_each_axis(std::string_view name, const PerAxis& given, const Tensor& points) {
  const int64_t count = std::ssize(given.values), axes = points.size(1);
  GNN_CHECK(count == 1 || count == axes, kVoxelGridOp,
            "{} needs one number, or one for each of the {} axes, got {}", name, axes, count);
  return tensor(given.values).to(points.dtype()).to(points.device()).expand({axes});
}

}  // namespace

Tensor voxel_grid(const Tensor& pos, const PerAxis& size, const Tensor& batch,
                  const VoxelGridOptions& options) {
  GNN_CHECK(pos.defined() && pos.is_floating() && (pos.dim() == 1 || pos.dim() == 2), kVoxelGridOp,
            "needs floating positions [N, D], got {}", describe(pos));
  GNN_CHECK(
      !batch.defined() || (batch.shape() == Shape{pos.size(0)} && batch.device() == pos.device()),
      kVoxelGridOp, "batch must hold an integer for each row of {}, got {}", describe(pos),
      describe(batch));
  GNN_CHECK(std::ranges::all_of(size.values, [](double one) { return one > 0; }), kVoxelGridOp,
            "each size must be positive");
  const Tensor points = upcast(pos.dim() == 1 ? pos.unsqueeze(1) : pos).detach();
  const Tensor sizes = for_each_axis("size", size, points);
  if (points.numel() == 0) return zeros({pos.size(0)}, DType::Int64, pos.device());
  GNN_CHECK(all(isfinite(points)).item<bool>(), kVoxelGridOp, "a position is not finite");
  const Tensor start = options.start.values.empty() ? amin(points, 0)
                                                    : for_each_axis("start", options.start, points);
  const Tensor end =
      options.end.values.empty() ? amax(points, 0) : for_each_axis("end", options.end, points);

  const Tensor cells = floor((points - start) / sizes), last = floor((end - start) / sizes);
  const Tensor is_outside = ~all((cells >= 0) & (cells <= last), 1);
  GNN_CHECK(!any(is_outside).item<bool>(), kVoxelGridOp, "point {} lies outside the grid",
            argmax(is_outside, 0).item<int64_t>());

  if (batch.defined()) require_index(kVoxelGridOp, batch);
  const int64_t graphs = batch.defined() ? size_covering(batch) : 1;
  std::vector<int64_t> strides;
  int64_t total = 1;
  for (const double of_axis : last.to_vector<double>()) {
    GNN_CHECK((of_axis + 1) * static_cast<double>(total) * static_cast<double>(graphs) < 0x1p62,
              kVoxelGridOp, "the grid has more than 2^62 cells; choose a larger size");
    strides.push_back(total);
    total *= static_cast<int64_t>(of_axis) + 1;
  }
  Tensor cell = sum(cells.to(DType::Int64) * tensor(strides).to(pos.device()), 1);
  if (batch.defined()) cell += Groups::of(kVoxelGridOp, batch, graphs)->index() * total;
  return cell;
}

}  // namespace gnn
