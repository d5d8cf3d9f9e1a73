#include <gnn/ops/factories.h>
#include <gnn/ops/random.h>
#include <gnn/sparse/nearest.h>

#include <cmath>

#include "gnn/internal/backend/dispatch.h"
#include "sparse/src/neighbors/fps_kernel.h"
#include "sparse/src/neighbors/point_sets.h"

namespace gnn {

using namespace detail;

Tensor fps(const Tensor& pos, const FpsOptions& options) {
  GNN_CHECK(options.ratio > 0 && options.ratio <= 1, "fps", "the ratio must be in (0, 1], got {}",
            options.ratio);
  const PointSet set("fps", pos, options.batch);
  const std::vector<double> draws =
      (options.random_start ? rand({set.graphs()}) : zeros({set.graphs()})).to_vector<double>();
  std::vector<int64_t> sample_ptr = {0}, starts;
  for (int64_t graph = 0; graph < set.graphs(); ++graph) {
    const auto count = static_cast<double>(set.ptr[graph + 1] - set.ptr[graph]);
    // 0.07 * 100 is a little above 7.
    const double samples = std::ceil(options.ratio * count * (1 - 1e-15));
    sample_ptr.push_back(sample_ptr.back() + static_cast<int64_t>(samples));
    starts.push_back(set.ptr[graph] + static_cast<int64_t>(draws[graph] * count));
  }

  const Device device = pos.device();
  const Tensor coordinates = set.pos.t().contiguous(), point_bounds = tensor(set.ptr).to(device),
               sample_bounds = tensor(sample_ptr).to(device), firsts = tensor(starts).to(device),
               distances = full({set.count()}, INFINITY, DType::Float64, device);
  Tensor samples = empty({sample_ptr.back()}, DType::Int64, device);
  run(device,
      FpsKernel{address<double>(coordinates), set.count(), set.dims(), set.graphs(),
                address<int64_t>(point_bounds), address<int64_t>(sample_bounds),
                address<int64_t>(firsts), address<double>(distances), address<int64_t>(samples)});
  return samples;
}

}  // namespace gnn
