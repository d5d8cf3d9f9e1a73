#include "gnn/internal/backend/block_reduce.cuh"
#include "sparse/src/neighbors/cell_kernel.h"
#include "sparse/src/neighbors/edge_vectors_kernel.h"
#include "sparse/src/neighbors/fps_kernel.h"
#include "sparse/src/neighbors/nearest_kernel.h"

namespace gnn::detail {
namespace {

struct FarthestPoint {
  double distance;
  int64_t point;

  __device__ __forceinline__ FarthestPoint joined(const FarthestPoint& other) const {
    const bool is_beaten =
        other.distance > distance || (other.distance == distance && other.point < point);
    return is_beaten ? other : *this;
  }
};

/// A block for each graph. A thread keeps to its own points, so their distances need no fence.
__global__ void sample_farthest_points(FpsKernel kernel) {
  const int64_t graph = blockIdx.x, end = kernel.point_ptr[graph + 1];
  int64_t sample = kernel.starts[graph];
  for (int64_t slot = kernel.sample_ptr[graph];;) {
    if (threadIdx.x == 0) kernel.samples[slot] = sample;
    if (++slot == kernel.sample_ptr[graph + 1]) return;
    FarthestPoint farthest{FpsKernel::kPicked, sample};
    for (int64_t i = kernel.point_ptr[graph] + threadIdx.x; i < end; i += kBlockThreads) {
      double squared = i == sample ? FpsKernel::kPicked : 0;
      for (int64_t d = 0; d < kernel.dims; ++d) {
        const double* axis = kernel.coordinates + d * kernel.points;
        squared += rounded_product(axis[i] - axis[sample], axis[i] - axis[sample]);
      }
      kernel.distances[i] = smaller(kernel.distances[i], squared);
      farthest = farthest.joined({kernel.distances[i], i});
    }
    sample = block_reduce(farthest).point;
  }
}

}  // namespace

void ImagesKernel::run_cuda() const { launch_each(points.count, *this); }
void BinKeysKernel::run_cuda() const { launch_each(total, *this); }
void SortImagesKernel::run_cuda() const { launch_each(total, *this); }
void CellPairsKernel::run_cuda() const { launch_each(total, *this); }
void TreeSearchKernel::run_cuda() const { launch_each(count, *this); }
void ScoreTileKernel::run_cuda() const { launch_each(count, *this); }
void EdgeVectorsKernel::run_cuda() const { launch_each(count, *this); }
void FpsKernel::run_cuda() const { launch(sample_farthest_points, graphs * kBlockThreads, *this); }

}  // namespace gnn::detail
